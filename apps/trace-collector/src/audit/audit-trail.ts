import { saltedDigest } from '@belay/audit';
import type { Incoming } from '@belay/bus';
import { Durable, positionAt, RowStorage } from '@belay/durable';
import type { Actor, AuditRecord } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Blocks, type Head } from './blocks.ts';
import { type Content, Contents, recordOf } from './contents.ts';

const BLOCKS_IN_A_READ = 4;
const ERASED_AT_ONCE = 1000;

/** Enters each record in its tenant's chain once, however often it comes. */
@Injectable()
export class AuditTrail {
  private readonly heads = new LRUCache<string, Head>({ max: 10_000 });
  /** By run. Records trail their events, so some come after their run was erased. */
  private readonly tombstones: RowStorage<{ runId: string; actor: Actor }>;

  constructor(
    private readonly durable: Durable,
    private readonly blocks: Blocks,
    private readonly contents: Contents,
  ) {
    this.tombstones = new RowStorage(durable.store, { name: 'audit_tombstones', format: 1 });
  }

  async collect(batch: Incoming<AuditRecord>[]): Promise<void> {
    const byTenant = new Map<string, Map<string, AuditRecord>>();
    for (const { tenant, body } of batch)
      byTenant.set(tenant, (byTenant.get(tenant) ?? new Map()).set(body.id, body));
    await Promise.all(
      [...byTenant].map(async ([tenant, records]) => {
        await this.enter(tenant, [...records.values()]);
        await this.eraseLate(tenant, [...records.values()]);
      }),
    );
  }

  async erase(tenant: string, runId: string, actor: Actor): Promise<number> {
    await this.tombstones.put([
      { key: { tenant, id: runId }, version: 1, state: { runId, actor } },
    ]);
    const erased = await this.eraseStored(tenant, runId, actor);
    // It will erase what comes later, so it is recorded even now.
    if (erased === 0) await this.enter(tenant, [this.erasureOf(runId, actor, [])]);
    return erased;
  }

  /** Each side writes before it reads what the other writes, so a record that races an erasure is seen by one. */
  private async eraseLate(tenant: string, records: AuditRecord[]): Promise<void> {
    const runIds = new Set(records.flatMap(({ runId }) => runId ?? []));
    if (runIds.size === 0) return;
    for (const tombstone of await this.tombstones.get([...runIds].map((id) => ({ tenant, id }))))
      if (tombstone) await this.eraseStored(tenant, tombstone.runId, tombstone.actor);
  }

  private erasureOf(runId: string, actor: Actor, contents: Content[]): AuditRecord {
    const { clock } = this.durable;
    const data = { runId, digests: contents.map(({ digest }) => digest) };
    return {
      id: clock.token(),
      type: 'audit.erased',
      at: new Date(clock.now()).toISOString(),
      actor,
      data,
    };
  }

  /** The erasure enters the chain first, so no content is ever gone without a record of why. */
  private async eraseStored(tenant: string, runId: string, actor: Actor): Promise<number> {
    const { rows } = this.contents;
    for (let erased = 0; ;) {
      const found = await rows.find({
        tenant,
        index: 'run',
        anyOf: [runId],
        limit: ERASED_AT_ONCE,
      });
      if (found.length === 0) return erased;
      const contents = found.map(({ state }) => state);
      // A record may still lack its link, which must come before that of its erasure.
      await this.enter(tenant, [...contents.map(recordOf), this.erasureOf(runId, actor, contents)]);
      await rows.put(
        found.map(({ state }) => ({
          key: { tenant, id: state.id },
          version: 2,
          state: { ...state, kept: null },
        })),
      );
      erased += found.length;
    }
  }

  /** The block names the head that the check for repeats was made at, so a race cannot enter one twice. */
  private async enter(tenant: string, records: AuditRecord[]): Promise<void> {
    for (let head = this.heads.get(tenant); ; head = undefined) {
      head ??= await this.blocks.headAt(tenant);
      const contents = await this.storeUnchained(tenant, head, records);
      const links = contents.map(({ id, digest }) => ({ id, digest }));
      const next = links.length > 0 ? await this.blocks.append(tenant, head, links) : head;
      if (next) return void this.heads.set(tenant, next);
    }
  }

  /** Content is stored first. So a record whose content is there may still lack its link, after a crash. */
  private async storeUnchained(
    tenant: string,
    head: Head,
    records: AuditRecord[],
  ): Promise<Content[]> {
    const { rows } = this.contents;
    const writes = records.map((record, i) => ({
      key: { tenant, id: record.id },
      version: 1,
      state: this.contentOf(record, head, i),
    }));
    const isNew = await rows.put(writes);
    const repeated = writes.filter((_write, i) => !isNew[i]).map(({ key }) => key);
    const known = repeated.length > 0 ? ((await rows.get(repeated)) as Content[]) : [];
    const unchained = await this.unchainedOf(tenant, known);
    return writes.flatMap(({ state }, i) => (isNew[i] ? state : (unchained.get(state.id) ?? [])));
  }

  private async unchainedOf(tenant: string, known: Content[]): Promise<Map<string, Content>> {
    const sought = new Map(known.sort((a, b) => a.since - b.since).map((one) => [one.id, one]));
    for (let after = 0; ; after += BLOCKS_IN_A_READ) {
      const [earliest] = sought.values();
      if (!earliest) return sought;
      after = Math.max(after, earliest.since);
      const blocks = await this.blocks.read(tenant, after, BLOCKS_IN_A_READ);
      for (const { id } of blocks.flatMap(({ links }) => links)) sought.delete(id);
      if (blocks.length < BLOCKS_IN_A_READ) return sought;
    }
  }

  private contentOf(record: AuditRecord, head: Head, index: number): Content {
    const { id, type, runId } = record;
    const [salt, text] = [this.durable.clock.token(), JSON.stringify(record)];
    const position = positionAt(Date.parse(record.at), positionAt(head.seq + index, id));
    const kept = { salt, text, position, type, runId };
    return { id, digest: saltedDigest(salt, text), since: head.blocks, kept };
  }
}
