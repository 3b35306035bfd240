import { auditOf, type Incoming, type Outgoing } from '@belay/bus';
import { Durable, type Host, JournalStorage, type Machine } from '@belay/durable';
import type { Actor, Retention, RetentionSweep, RunSummary } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { Requester } from '../../agents/agents.ts';
import { RunIndex } from '../../core/lists/run-index.ts';
import { Threads } from '../../core/threads/threads.ts';
import { BatchErasures } from '../batches/batch-erasures.ts';
import { Erasures } from './erasures.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * 3_600_000;
const RUNS_IN_A_PAGE = 200;
const RETENTION: Actor = { name: 'retention', via: 'config' };

type Saved = Retention & { type: 'retention.saved'; by: Actor };

const keyOf = (tenant: string): Key => ({ tenant, id: 'retention' });

function sweepOf(tenant: string, after?: string): Outgoing {
  const body = { type: 'retention.sweep', after } as const;
  return { topic: 'erasures', key: tenant, id: `sweep/${after}`, tenant, body };
}

const retentionMachine: Machine<Retention, Saved, Saved> = {
  name: 'retention',
  format: 1,
  decide: (retention, input) =>
    input.type === 'tick' || input.days === (retention?.days ?? null) ? [] : [input],
  evolve: (_before, { days }) => ({ days }),
  project: ({ tenant, seq, now, event: { type, by, days } }) => [
    auditOf(tenant, seq, { type, at: now, actor: by, data: { days } }),
  ],
  owed: () => [],
  reply: (retention, _input, { tenant }) => (retention?.days ? [sweepOf(tenant)] : []),
  dueAt: ({ days }, now) => (days === null ? null : now + HOUR_MS),
};

/** Each hour, begins the erasure of the runs that their tenant has kept long enough. */
@Injectable()
export class Retentions {
  private readonly host: Host<Retention, Saved, Saved>;

  constructor(
    private readonly durable: Durable,
    private readonly index: RunIndex,
    private readonly threads: Threads,
    private readonly erasures: Erasures,
    private readonly batches: BatchErasures,
  ) {
    this.host = durable.host(retentionMachine, new JournalStorage(durable.store, retentionMachine));
  }

  async of(tenant: string): Promise<Retention> {
    return (await this.host.read(keyOf(tenant))) ?? { days: null };
  }

  async save({ tenant, actor }: Requester, { days }: Retention): Promise<Retention> {
    await this.host.submit(keyOf(tenant), { type: 'retention.saved', days, by: actor });
    return { days };
  }

  /** Each page reads the setting anew, so that a change of mind stops a sweep. */
  async sweep({ tenant, body: { after } }: Incoming<RetentionSweep>): Promise<void> {
    const { days } = await this.of(tenant);
    if (days === null) return;
    const cutoff = this.durable.clock.now() - days * DAY_MS;
    if (after === undefined) await this.batches.olderThan(tenant, cutoff, RETENTION);
    const { items, next } = await this.index.search(
      { tenant },
      {
        statuses: ['completed', 'failed', 'cancelled'],
        to: new Date(cutoff).toISOString(),
        after,
        limit: RUNS_IN_A_PAGE,
      },
    );
    const expired = await Promise.all(items.map((run) => this.hasExpired(tenant, run, cutoff)));
    const ids = items.flatMap(({ id }, i) => (expired[i] ? id : []));
    await this.erasures.begin(tenant, ids, RETENTION);
    if (next) await this.durable.send([sweepOf(tenant, next)]);
  }

  /** A conversation that goes on keeps all its runs. */
  private async hasExpired(tenant: string, run: RunSummary, cutoff: number): Promise<boolean> {
    if (Date.parse(run.endedAt ?? '') > cutoff) return false;
    return !run.threadId || (await this.threads.isQuietSince({ tenant, id: run.threadId }, cutoff));
  }
}
