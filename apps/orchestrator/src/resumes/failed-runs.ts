import type { Incoming } from '@belay/bus';
import { Durable, type Host, positionAt, type RowMachine, RowStorage } from '@belay/durable';
import type { Bodies, RunFailed, RunFilter } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';

const ROWS_IN_A_READ = 500;

/** `failure` is null once the run has been resumed. */
interface Entry {
  failure: RunFailed | null;
}
type Input = RunFailed | { type: 'resumed' };

const entryMachine: RowMachine<Entry, Input> = {
  name: 'failed_runs',
  format: 1,
  decide(entry, input) {
    if (input.type === 'resumed') return entry?.failure === null ? [] : [{ failure: null }];
    return entry || input.type === 'tick' ? [] : [{ failure: input }];
  },
  owed: () => [],
  dueAt: () => null,
};

function matches(failure: RunFailed, { agent, errorCode, user, labels = {} }: RunFilter): boolean {
  return (
    (agent ?? failure.agent) === failure.agent &&
    (errorCode ?? failure.code) === failure.code &&
    (user ?? failure.user) === failure.user &&
    Object.entries(labels).every(([name, value]) => failure.labels[name] === value)
  );
}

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
          ? { position: positionAt(failure.endedAt, failure.runId), keys: { time: 'all' } }
          : undefined,
    });
    this.host = durable.hostRows(entryMachine, this.rows);
  }

  async note(batch: Incoming<Bodies['runs']>[]): Promise<void> {
    const failures = batch.filter(
      (message): message is Incoming<RunFailed> => message.body.type === 'run.failed',
    );
    await this.host.consume(failures, ({ body }) => ({ id: body.runId, input: body }));
  }

  async strike(key: Key): Promise<void> {
    await this.host.submit(key, { type: 'resumed' });
  }

  /** The ids of up to `limit` that ended before `to`. */
  async find(tenant: string, filter: RunFilter, to: number, limit: number): Promise<string[]> {
    const ids: string[] = [];
    const from = Math.max(0, filter.from ? Date.parse(filter.from) : 0);
    for (let after: string | undefined = positionAt(from); after;) {
      const rows = await this.rows.find({
        tenant,
        index: 'time',
        anyOf: ['all'],
        after,
        limit: ROWS_IN_A_READ,
      });
      for (const {
        state: { failure },
      } of rows) {
        if (!failure || failure.endedAt >= to) return ids;
        if (matches(failure, filter) && ids.push(failure.runId) === limit) return ids;
      }
      after = rows[ROWS_IN_A_READ - 1]?.position;
    }
    return ids;
  }
}
