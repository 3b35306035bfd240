import { commandTo, type Incoming, noticeOf, type Refusal } from '@belay/bus';
import { Config } from '@belay/config';
import {
  Durable,
  type Erase,
  eraseRows,
  type Host,
  newestFirstAt,
  type Order,
  type RowMachine,
  RowStorage,
} from '@belay/durable';
import type {
  ListedRun,
  Page,
  RunCounts,
  RunCountsQuery,
  RunFilter,
  RunListing,
  RunSummary,
} from '@belay/messages';
import type { Key, Listing, Stretch } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { userKeyOf } from '../machine/thread/on-thread.ts';
import { matches, type Reader } from './filter.ts';
import { type Searched, searchWords } from './word-search.ts';
import { wordsOfRun } from './words.ts';

type Index = 'status' | 'agent' | 'user' | 'running' | 'error';
type Input = (RunListing & { type: 'listing' }) | Erase;

/** `run` is null once it is erased. */
interface Entry extends Searched {
  revision: number;
}

/** Several times as long as a listing takes, unless its topic has a backlog. */
const TRAILS_BY_MS = 1000;
const SOONEST_INQUIRY_MS = 60_000;
const LATEST_INQUIRY_MS = { running: 300_000, waiting: 6 * 3_600_000 };

/**
 * When an open entry asks its run for news, in case the bus lost a listing. A young one asks soon,
 * since most runs are short and a stale entry counts against the tenant's quota.
 */
function inquireAt({ status, createdAt }: RunSummary, now: number): number | null {
  if (status !== 'running' && status !== 'waiting') return null;
  const byAge = Math.max(4 * (now - Date.parse(createdAt)), SOONEST_INQUIRY_MS);
  return now + Math.min(byAge, LATEST_INQUIRY_MS[status]);
}

export type Search = RunFilter & {
  statuses: RunSummary['status'][];
  search?: string;
  after?: string;
  limit: number;
};

const entryMachine = (tellsEnds: boolean): RowMachine<Entry, Input> => ({
  name: 'run_index',
  format: 1,
  decide(entry, input) {
    if (input.type === 'tick' || entry?.run === null) return [];
    if (input.type === 'erase') return [{ revision: entry?.revision ?? 0, run: null }];
    const { revision, run, preview, text } = input;
    if (revision <= (entry?.revision ?? 0)) return [];
    // The words come first, where a search expects them.
    return [{ words: wordsOfRun(run, preview, text), revision, run, preview }];
  },
  owed: ({ run }, { tenant }) =>
    tellsEnds && run?.endedAt
      ? [noticeOf(tenant, run.id, { type: 'run.ended', at: Date.parse(run.endedAt), data: run })]
      : [],
  reply: (entry, input, { tenant, id }) =>
    input.type === 'tick' && entry?.run && !entry.run.endedAt
      ? [commandTo('runs', { tenant }, { type: 'run.inquire', id, runId: id })]
      : [],
  isOver: ({ run }) => Boolean(run?.endedAt),
  dueAt: ({ run }, now) => run && inquireAt(run, now),
});

function stretchOf({ from, to }: RunCountsQuery): Stretch {
  const [after, before] = [to, from].map((time) => time && newestFirstAt(Date.parse(time) - 1));
  return { after, before };
}

const listingOf = ({ id, createdAt, status, agent, user, error }: RunSummary): Listing<Index> => ({
  position: newestFirstAt(Date.parse(createdAt), id),
  keys: {
    status,
    running: status === 'running' ? status : undefined,
    error: error?.code,
    agent: `${agent} ${status}`,
    user: user === null ? undefined : `${userKeyOf(user)} ${status}`,
  },
});

/** Every run as it was at its last change of status, newest first. It trails the journals. */
@Injectable()
export class RunIndex {
  private readonly rows: RowStorage<Entry, Index>;
  private readonly host: Host<Entry, Input, Entry>;

  constructor(
    private readonly durable: Durable,
    config: Config,
  ) {
    const machine = entryMachine(
      [...config.webhooks.values()].some(({ events }) => events.includes('run.ended')),
    );
    this.rows = new RowStorage<Entry, Index>(durable.store, machine, {
      indexes: ['status', 'agent', 'user', 'running', 'error'],
      listing: ({ run }) => (run ? listingOf(run) : undefined),
    });
    this.host = durable.hostRows(machine, this.rows);
    durable.metrics.gauge('belay_runs_running', async () =>
      (await this.rows.count('running')).map(({ tenant, rows }) => [{ tenant }, rows]),
    );
  }

  /** For what must not miss a run that was started a moment ago. */
  catchUp(): Promise<void> {
    return new Promise((resume) => this.durable.clock.after(TRAILS_BY_MS, resume));
  }

  async countRunning(tenant: string): Promise<number> {
    return (await this.rows.count('running', tenant))[0]?.rows ?? 0;
  }

  async has(key: Key): Promise<boolean> {
    return (await this.rows.get([key]))[0] !== undefined;
  }

  async hasEnded(key: Key): Promise<boolean> {
    const [entry] = await this.rows.get([key]);
    return Boolean(entry?.run?.endedAt);
  }

  erase(orders: Order[]): Promise<void> {
    return eraseRows(this.host, this.rows, orders);
  }

  note(batch: Incoming<RunListing>[]): Promise<Refusal[]> {
    return this.host.consume(batch, ({ body }) => ({
      id: body.run.id,
      input: { type: 'listing', ...body },
    }));
  }

  /** `from` and `to` are of a run's start. */
  async search(
    requester: Reader,
    { statuses, search = '', after, limit, ...filter }: Search,
  ): Promise<Page<ListedRun>> {
    const { user, agent, from, to } = filter;
    const [index, prefix]: [Index, string] = user
      ? ['user', `${userKeyOf(user)} `]
      : agent
        ? ['agent', `${agent} `]
        : ['status', ''];
    const period = stretchOf({ from, to });
    const anyOf = statuses.map((status) => prefix + status);
    const where = { tenant: requester.tenant, index, anyOf };
    const wants = (run: RunSummary): boolean => matches(requester, run, filter);
    if (search.trim())
      return searchWords(this.rows, { where, period, search, next: after, limit, wants });
    const { items, next } = await this.rows.search(
      { ...where, after: after ?? period.after, before: period.before, limit },
      ({ run }) => run !== null && wants(run),
    );
    return { items: items.flatMap(({ run, preview }) => (run ? { ...run, preview } : [])), next };
  }

  /** From the indexes alone, so that it stays quick however many there are. */
  async counts(tenant: string, query: RunCountsQuery): Promise<RunCounts> {
    const countsIn = async (index: Index): Promise<Record<string, number>> => {
      const counts = await this.rows.count(index, tenant, stretchOf(query));
      return Object.fromEntries(counts.map(({ value, rows }) => [value, rows]));
    };
    const none = { running: 0, waiting: 0, completed: 0, failed: 0, cancelled: 0 };
    return {
      byStatus: { ...none, ...(await countsIn('status')) },
      byErrorCode: await countsIn('error'),
    };
  }
}
