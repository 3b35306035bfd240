import { deriveId, Durable, positionAt, type Recorded, RowStorage } from '@belay/durable';
import { canonicalJson } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { Ledger } from '../holds/ledger.ts';
import type { LedgerEvent } from '../holds/state.ts';
import {
  type Bucket,
  bucketMachine,
  chargesIn,
  checkpointMachine,
  type Entry,
  hourOf,
  type Line,
} from './buckets.ts';

const CATCH_UP_EVERY_MS = 5000;
const BUCKETS_IN_A_READ = 1000;

const bucketIdOf = ({ at, agent, model, user, labels }: Line): string =>
  deriveId('spend', hourOf(at), agent, model, user ?? '', canonicalJson(labels));

const checkpointOf = (tenant: string): Key => ({ tenant, id: 'checkpoint' });

/** Sums the ledger into hourly buckets, off the path of any run. */
@Injectable()
export class SpendProjection {
  private readonly rows: RowStorage<Bucket, 'time'>;
  private readonly buckets;
  private readonly checkpoints;

  constructor(
    durable: Durable,
    private readonly ledger: Ledger,
  ) {
    this.rows = new RowStorage<Bucket, 'time'>(durable.store, bucketMachine, {
      indexes: ['time'],
      listing: (bucket) => ({
        position: positionAt(bucket.at, bucket.id ?? bucketIdOf(bucket)),
        keys: { time: 'all' },
      }),
    });
    this.buckets = durable.hostRows(bucketMachine, this.rows);
    this.checkpoints = durable.hostRows(
      checkpointMachine,
      new RowStorage(durable.store, checkpointMachine),
    );
    // A report catches up for itself. This only keeps that quick.
    durable.every(CATCH_UP_EVERY_MS, 'summing spend', () =>
      Promise.all([...ledger.takeServed()].map(([tenant, known]) => this.catchUp(tenant, known))),
    );
  }

  /** Decisions that are `known` need not be read back, as far as they follow on without a gap. */
  async catchUp(tenant: string, known: Recorded<LedgerEvent>[] = []): Promise<void> {
    const through = await this.summedThrough(tenant);
    const next = known
      .filter(({ version }) => version > through)
      .filter(({ version }, i) => version === through + i + 1);
    if (next.length > 0) await this.add(tenant, next);
    for await (const decisions of this.ledger.history(tenant, through + next.length)) {
      // An erasure may have summed and rewritten them meanwhile. They would count again, under the alias.
      const summed = await this.summedThrough(tenant);
      await this.add(
        tenant,
        decisions.filter(({ version }) => version > summed),
      );
    }
  }

  /** For decisions that an erasure is about to rewrite. Their buckets stay where they are, so no sum moves. */
  async rename(
    tenant: string,
    before: Recorded<LedgerEvent>[],
    after: Recorded<LedgerEvent>[],
  ): Promise<void> {
    await this.catchUp(tenant);
    const ids = chargesIn(before).map(bucketIdOf);
    const renamed = new Map(chargesIn(after).map((line, i) => [ids[i] as string, line]));
    await Promise.all(
      [...renamed]
        .filter(([id, line]) => id !== bucketIdOf(line))
        .map(([id, { user, labels }]) =>
          this.buckets.submit({ tenant, id }, { type: 'rename', user, labels }),
        ),
    );
  }

  /** The buckets of every hour that overlaps the span, in order. */
  async *bucketsIn(tenant: string, from: number, to: number): AsyncGenerator<Bucket> {
    for (let after: string | undefined = positionAt(hourOf(from)); after;) {
      const rows = await this.rows.find({
        tenant,
        index: 'time',
        anyOf: ['all'],
        after,
        limit: BUCKETS_IN_A_READ,
      });
      for (const { state: bucket } of rows) {
        if (bucket.at >= to) return;
        yield bucket;
      }
      after = rows[BUCKETS_IN_A_READ - 1]?.position;
    }
  }

  private async summedThrough(tenant: string): Promise<number> {
    return (await this.checkpoints.read(checkpointOf(tenant)))?.through ?? 0;
  }

  private async add(tenant: string, decisions: Recorded<LedgerEvent>[]): Promise<void> {
    const byBucket = new Map<string, Entry[]>();
    for (const entry of chargesIn(decisions)) {
      const id = bucketIdOf(entry);
      if (!byBucket.get(id)?.push(entry)) byBucket.set(id, [entry]);
    }
    await Promise.all(
      [...byBucket].map(([id, entries]) =>
        this.buckets.submit({ tenant, id }, { type: 'add', entries }),
      ),
    );
    const through = decisions.at(-1)?.version ?? 0;
    await this.checkpoints.submit(checkpointOf(tenant), { type: 'reach', through });
  }
}
