import { saltedDigest } from '@belay/audit';
import { Durable, type Order, positionAt, RowStorage } from '@belay/durable';
import type { Actor, AuditRecord } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Blocks, BLOCKS_IN_A_READ, type Head } from './blocks.ts';
import { type Content, Contents, recordOf } from './contents.ts';

const ERASED_AT_ONCE = 1000;

interface Tombstone {
  runId: string;
  actor: Actor;
}

/** Enters each record in its tenant's chain once, however often it comes. */
@Injectable()
export class AuditTrail {
  private readonly heads = new LRUCache<string, Head>({ max: 10_000 });
  /** By run. Records trail their events, so some come after their run was erased. */
  private readonly tombstones: RowStorage<Tombstone>;

  constructor(
    private readonly durable: Durable,
    private readonly blocks: Blocks,
    private readonly contents: Contents,
  ) {
    this.tombstones = new RowStorage(durable.store, { name: 'audit_tombstones', format: 1 });
  }

  async collect(batch: { tenant: string; body: AuditRecord }[]): Promise<void> {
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

  /** Gives the number of records that had arrived. */
  async erase(tenant: string, tombstones: Tombstone[]): Promise<number> {
    const isNew = await this.tombstones.put(
      tombstones.map((state) => ({ key: { tenant, id: state.runId }, version: 1, state })),
    );
    const erased = await this.eraseStored(tenant, tombstones);
    // It will erase what comes later, so it is recorded even now.
    const idle = tombstones.filter(({ runId }, i) => isNew[i] && !erased.has(runId));
    if (idle.length > 0)
      await this.enter(
        tenant,
        idle.map((one) => this.erasureOf(one, [])),
      );
    return [...erased.values()].reduce((sum, count) => sum + count, 0);
  }

  async eraseRuns(orders: Order[]): Promise<void> {
    for (const tenant of new Set(orders.map((order) => order.tenant))) {
      const own = orders.filter((order) => order.tenant === tenant);
      await this.erase(
        tenant,
        own.map(({ runId, by }) => ({ runId, actor: by })),
      );
    }
    await this.tombstones.remove(
      orders.flatMap(({ tenant, runId: id, isFinal }) => (isFinal ? { tenant, id } : [])),
    );
  }

  /** Each side writes before it reads what the other writes, so a record that races an erasure is seen by one. */
  private async eraseLate(tenant: string, records: AuditRecord[]): Promise<void> {
    const runIds = new Set(records.flatMap(({ runId }) => runId ?? []));
    if (runIds.size === 0) return;
    const found = await this.tombstones.get([...runIds].map((id) => ({ tenant, id })));
    await this.eraseStored(
      tenant,
      found.filter((tombstone) => tombstone !== undefined),
    );
  }

  private erasureOf({ runId, actor }: Tombstone, contents: Content[]): AuditRecord {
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
  private async eraseStored(tenant: string, tombstones: Tombstone[]): Promise<Map<string, number>> {
    const { rows } = this.contents;
    const erased = new Map<string, number>();
    const anyOf = tombstones.map(({ runId }) => runId);
    while (anyOf.length > 0) {
      const found = await rows.find({ tenant, index: 'run', anyOf, limit: ERASED_AT_ONCE });
      if (found.length === 0) break;
      const contents = found.map(({ state }) => state);
      const erasures = tombstones.flatMap((tombstone) => {
        const { runId } = tombstone;
        const own = contents.filter(({ kept }) => kept?.runId === runId);
        if (own.length === 0) return [];
        erased.set(runId, (erased.get(runId) ?? 0) + own.length);
        return this.erasureOf(tombstone, own);
      });
      // A record may still lack its link, which must come before that of its erasure.
      await this.enter(tenant, [...contents.map(recordOf), ...erasures]);
      const emptied = contents.map((content) => ({
        key: { tenant, id: content.id },
        version: 2,
        state: { ...content, kept: null },
      }));
      await rows.put(emptied);
      await rows.forgetLargeBodies(emptied.map(({ key }) => key));
    }
    return erased;
  }

  /** The block names the head that the check for repeats was made at, so a race cannot enter one twice. */
  private async enter(tenant: string, records: AuditRecord[]): Promise<void> {
    let head = this.heads.get(tenant) ?? (await this.blocks.headAt(tenant));
    const contents = await this.storeUnchained(tenant, head, records);
    const links = new Map(contents.map(({ id, digest }) => [id, { id, digest }]));
    while (links.size > 0) {
      const next = await this.blocks.append(tenant, head, [...links.values()]);
      if (next) links.clear();
      head = next ?? (await this.blocks.readOn(tenant, head, ({ id }) => links.delete(id)));
    }
    this.heads.set(tenant, head);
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
    const salt = this.durable.clock.token();
    const text = JSON.stringify(record);
    const position = positionAt(Date.parse(record.at), positionAt(head.seq + index, id));
    const kept = { salt, text, position, type, runId };
    return { id, digest: saltedDigest(salt, text), since: head.blocks, kept };
  }
}
