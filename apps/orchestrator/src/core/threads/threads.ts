import { seesAgent, userFor } from '@belay/access';
import type { Incoming, Refusal } from '@belay/bus';
import { Durable, type Host, newestFirstAt, RowStorage } from '@belay/durable';
import {
  BelayError,
  type Bodies,
  endUserOf,
  type ListedThread,
  type Page,
  type RunRequest,
  type ThreadsQuery,
  type Thread,
  type ThreadJoin,
  toUsd,
} from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { Requester } from '../../agents/agents.ts';
import { RunIndex } from '../lists/run-index.ts';
import type { RunState } from '../machine/state.ts';
import { joinOf, leaveOf, partyOf, userKeyOf } from '../machine/thread/on-thread.ts';
import { yields } from '../machine/thread/stepping-aside.ts';
import { Runs, type StartTerms } from '../runs/runs.ts';
import { firstPartyOf } from './first-party.ts';
import {
  admits,
  isTaken,
  type Join,
  left,
  OF_ANOTHER,
  refusalOf,
  type ThreadInput,
  threadMachine,
  type ThreadRow,
} from './thread-machine.ts';

@Injectable()
export class Threads {
  private readonly rows: RowStorage<ThreadRow, 'user' | 'all'>;
  private readonly host: Host<ThreadRow, ThreadInput, ThreadRow>;

  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
    private readonly index: RunIndex,
  ) {
    this.rows = new RowStorage<ThreadRow, 'user' | 'all'>(durable.store, threadMachine, {
      indexes: ['user', 'all'],
      listing: ({ id, grantedAt, listed }) =>
        listed && {
          position: newestFirstAt(grantedAt, id),
          keys: { user: listed.userKey, all: 'all' },
        },
    });
    this.host = durable.hostRows(threadMachine, this.rows);
  }

  /** Starts a run, and gives it its place in line before the caller can send the next. */
  async start(
    requester: Requester,
    request: RunRequest,
    terms: StartTerms = {},
  ): ReturnType<Runs['start']> {
    const { tenant } = requester;
    if (request.threadId !== undefined)
      await this.admitted(requester, request.threadId, request.user, terms.thread?.isChat);
    const { run, isNew } = await this.runs.start(requester, request, terms);
    if (run.ending || run.step.at !== 'thread') return { run, isNew };
    const join = await this.checked(tenant, joinOf(run));
    const { state: thread } = await this.host.submit({ tenant, id: join.threadId }, join);
    if (!thread || isTaken(thread, join)) return { run, isNew };
    const { state } = await this.runs.host.submit({ tenant, id: run.id }, refusalOf(thread, join));
    return { run: state as RunState, isNew };
  }

  /** The thread, if it has begun. Its row has the last word, and this spares a failed run on another user's. */
  async admitted(
    requester: Requester,
    id: string,
    user: string | undefined,
    isChat?: boolean,
  ): Promise<ThreadRow | undefined> {
    const thread = await this.read(requester.tenant, id);
    if (!thread) return undefined;
    const isOwn = admits(await this.ownerOf(thread), { party: partyOf(id, user), isChat });
    if (isOwn && mayRead(requester, thread)) return thread;
    if (endUserOf(requester) !== undefined)
      throw new BelayError('forbidden', 'This conversation is not yours. Begin a new one.');
    throw new BelayError(
      'forbidden',
      mayRead(requester, thread)
        ? OF_ANOTHER
        : 'Another agent has used this thread. Use a new threadId.',
    );
  }

  async list(
    requester: Requester,
    { user: named, after, limit }: ThreadsQuery,
  ): Promise<Page<ListedThread>> {
    const user = userFor(requester, named);
    const where =
      user === undefined
        ? { index: 'all' as const, anyOf: ['all'] }
        : { index: 'user' as const, anyOf: [userKeyOf(user)] };
    const { items, next } = await this.rows.search(
      { tenant: requester.tenant, ...where, after, limit },
      (thread) => mayRead(requester, thread),
    );
    const listed = items.map(({ id, agents, listed, grantedAt }) => ({
      id,
      agents,
      title: listed?.title ?? '',
      updatedAt: new Date(grantedAt).toISOString(),
    }));
    return { items: listed, next };
  }

  async onCommands(batch: Incoming<Bodies['threads']>[]): Promise<Refusal[]> {
    const inputs = await Promise.all(
      batch.map(({ tenant, body }) =>
        body.type === 'thread.join' ? this.checked(tenant, body) : body,
      ),
    );
    return this.host.consume(batch, ({ body }, i) => ({
      id: body.type === 'erase' ? (body.turn?.threadId ?? '') : body.threadId,
      input: inputs[i] as ThreadInput,
    }));
  }

  /** Undefined also if it is not the requester's to read. */
  async find(requester: Requester, id: string): Promise<ThreadRow | undefined> {
    const thread = await this.read(requester.tenant, id);
    if (!thread || !mayRead(requester, thread)) return undefined;
    const user = endUserOf(requester);
    return user === undefined || (await this.ownerOf(thread)) === partyOf(id, user)
      ? thread
      : undefined;
  }

  async get(requester: Requester, id: string): Promise<Thread> {
    let thread = await this.find(requester, id);
    if (!thread) throw noSuchThread(id);
    // A caller may hear of a run's end before its thread does.
    const [first] = thread.line;
    const run = first && (await this.runs.host.read({ tenant: requester.tenant, id: first.runId }));
    if (run?.ending) thread = left(thread, leaveOf(run), this.durable.clock.now());

    const [activeRunId = null, ...queuedRunIds] = thread.line.map(({ runId }) => runId);
    const { inputTokens, outputTokens, nanos } = thread.memory.spent;
    const usage = { inputTokens, outputTokens, costUsd: toUsd(nanos) };
    return { id, agents: thread.agents, activeRunId, queuedRunIds, usage, states: thread.states };
  }

  async isQuietSince(key: Key, time: number): Promise<boolean> {
    const thread = await this.host.read(key);
    return !thread || (thread.line.length === 0 && thread.grantedAt <= time);
  }

  private read(tenant: string, id: string): Promise<ThreadRow | undefined> {
    return this.host.read({ tenant, id });
  }

  private async ownerOf(thread: ThreadRow): Promise<string | undefined> {
    return thread.owner ?? this.firstPartyOf(thread);
  }

  private firstPartyOf(thread: ThreadRow): Promise<string | undefined> {
    return firstPartyOf(thread, { store: this.durable.store, runs: this.runs, index: this.index });
  }

  /** Adds what the row cannot know. A thread is not busy with a run that has ended, or that makes way. */
  private async checked(tenant: string, join: ThreadJoin): Promise<Join> {
    const { threadId, runId, whenBusy } = join;
    const hasOwner = this.host.peek({ tenant, id: threadId })?.owner !== undefined;
    const thread =
      hasOwner && whenBusy !== 'refuse' ? undefined : await this.read(tenant, threadId);
    const ended = [];
    for (const { runId: id } of (whenBusy === 'refuse' && thread?.line) || []) {
      const run = await this.runs.host.read({ tenant, id });
      if (!run || !(run.ending ?? (join.isChat && yields(run)))) break;
      ended.push(id);
    }
    // A message that release 0.1.0 left on the bus names no party.
    const party =
      join.party ??
      partyOf(threadId, (await this.runs.host.read({ tenant, id: runId }))?.head.user);
    const firstParty = thread && !thread.owner ? await this.firstPartyOf(thread) : undefined;
    return { ...join, party, ended, firstParty };
  }
}

export const noSuchThread = (id: string): BelayError =>
  new BelayError('not_found', `There is no thread "${id}". It begins with its first run.`);

const mayRead = (requester: Requester, thread: ThreadRow | undefined): boolean =>
  thread?.agents.every((agent) => seesAgent(requester, agent)) ?? true;
