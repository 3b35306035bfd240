import { seesAgent } from '@belay/access';
import type { Incoming, Refusal } from '@belay/bus';
import { Durable, type Host, RowStorage } from '@belay/durable';
import {
  BelayError,
  type Bodies,
  type RunRequest,
  type Thread,
  type ThreadJoin,
  toUsd,
} from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { Requester } from '../../agents/agents.ts';
import { RunIndex } from '../lists/run-index.ts';
import type { RunState } from '../machine/state.ts';
import { joinOf, leaveOf, partyOf } from '../machine/thread/on-thread.ts';
import { Runs } from '../runs/runs.ts';
import { firstPartyOf } from './first-party.ts';
import {
  admits,
  isInLine,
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
  private readonly host: Host<ThreadRow, ThreadInput, ThreadRow>;

  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
    private readonly index: RunIndex,
  ) {
    this.host = durable.hostRows(threadMachine, new RowStorage(durable.store, threadMachine));
  }

  /** Starts a run, and gives it its place in line before the caller can send the next. */
  async start(
    requester: Requester,
    request: RunRequest,
    traceparent?: string,
  ): ReturnType<Runs['start']> {
    const { tenant } = requester;
    const { threadId, user } = request;
    const before = threadId === undefined ? undefined : await this.read(tenant, threadId);
    if (!mayRead(requester, before))
      throw new BelayError('forbidden', 'Another agent has used this thread. Use a new threadId.');
    // The row has the last word. This spares a failed run on another user's thread.
    if (
      before &&
      !admits(before.owner ?? (await this.firstPartyOf(before)), partyOf(before.id, user))
    )
      throw new BelayError('forbidden', OF_ANOTHER);

    const { run, isNew } = await this.runs.start(requester, request, traceparent);
    if (run.ending || run.step.at !== 'thread') return { run, isNew };
    const join = await this.checked(tenant, joinOf(run));
    const { state: thread } = await this.host.submit({ tenant, id: join.threadId }, join);
    if (!thread || isInLine(thread, run.id)) return { run, isNew };
    const { state } = await this.runs.host.submit({ tenant, id: run.id }, refusalOf(thread, join));
    return { run: state as RunState, isNew };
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

  async get(requester: Requester, id: string): Promise<Thread> {
    let thread = await this.read(requester.tenant, id);
    if (!thread || !mayRead(requester, thread))
      throw new BelayError(
        'not_found',
        `There is no thread "${id}". It begins with its first run.`,
      );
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

  private firstPartyOf(thread: ThreadRow): Promise<string | undefined> {
    return firstPartyOf(thread, { store: this.durable.store, runs: this.runs, index: this.index });
  }

  /** Adds what the row cannot know. A thread is not busy with a run that has ended. */
  private async checked(tenant: string, join: ThreadJoin): Promise<Join> {
    const { threadId, runId, whenBusy } = join;
    const hasOwner = this.host.peek({ tenant, id: threadId })?.owner !== undefined;
    const thread =
      hasOwner && whenBusy !== 'refuse' ? undefined : await this.read(tenant, threadId);
    const ended = [];
    for (const { runId: id } of (whenBusy === 'refuse' && thread?.line) || []) {
      if (!(await this.runs.host.read({ tenant, id }))?.ending) break;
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

const mayRead = (requester: Requester, thread: ThreadRow | undefined): boolean =>
  thread?.agents.every((agent) => seesAgent(requester, agent)) ?? true;
