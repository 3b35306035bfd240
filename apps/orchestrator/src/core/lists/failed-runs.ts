import type { Incoming } from '@belay/bus';
import {
  Durable,
  type Erase,
  eraseRows,
  type Host,
  type Order,
  positionAt,
  type RowMachine,
  RowStorage,
} from '@belay/durable';
import type { Page, RunFilter, RunListing, RunSummary } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { Requester } from '../../agents/agents.ts';
import { matches } from './filter.ts';

/** `failure` is null once the run has been resumed or erased. */
interface Entry {
  failure: RunSummary | null;
}
type Input = { type: 'failed'; run: RunSummary } | { type: 'resumed' } | Erase;

const entryMachine: RowMachine<Entry, Input> = {
  name: 'failed_runs',
  format: 1,
  decide(entry, input) {
    if (input.type === 'resumed' || input.type === 'erase')
      return entry?.failure === null ? [] : [{ failure: null }];
    return entry || input.type === 'tick' ? [] : [{ failure: input.run }];
  },
  owed: () => [],
  dueAt: () => null,
};

/** The failed runs that nobody has resumed, in the order of their ends. */
@Injectable()
export class FailedRuns {
  private readonly rows: RowStorage<Entry, 'time'>;
  private readonly host: Host<Entry, Input, Entry>;

  constructor(durable: Durable) {
    this.rows = new RowStorage<Entry, 'time'>(durable.store, entryMachine, {
      indexes: ['time'],
      listing: ({ failure }) =>
        failure
          ? {
              position: positionAt(Date.parse(failure.endedAt ?? ''), failure.id),
              keys: { time: 'all' },
            }
          : undefined,
    });
    this.host = durable.hostRows(entryMachine, this.rows);
  }

  async note(batch: Incoming<RunListing>[]): Promise<void> {
    const failures = batch.filter(
      ({ body: { run } }) =>
        run.status === 'failed' && run.agentVersion !== null && !run.parentRunId && !run.isTrial,
    );
    await this.host.consume(failures, ({ body: { run } }) => ({
      id: run.id,
      input: { type: 'failed', run },
    }));
  }

  async strike(key: Key): Promise<void> {
    await this.host.submit(key, { type: 'resumed' });
  }

  erase(orders: Order[]): Promise<void> {
    return eraseRows(this.host, this.rows, orders);
  }

  /** The ids of up to `limit` that ended before `to`. */
  async find(
    requester: Requester,
    filter: RunFilter,
    to: number,
    limit: number,
  ): Promise<string[]> {
    const ids: string[] = [];
    const [from, before] = [filter.from ? Date.parse(filter.from) : 0, to].map((time) =>
      positionAt(Math.max(0, time)),
    );
    for (let after: string | null | undefined = from; after && ids.length < limit;) {
      const { items, next }: Page<Entry> = await this.rows.search(
        {
          tenant: requester.tenant,
          index: 'time',
          anyOf: ['all'],
          after,
          before,
          limit: limit - ids.length,
        },
        ({ failure }) => failure !== null && matches(requester, failure, filter),
      );
      ids.push(...items.flatMap(({ failure }) => failure?.id ?? []));
      after = next;
    }
    return ids;
  }
}
