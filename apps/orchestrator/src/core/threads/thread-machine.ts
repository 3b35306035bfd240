import { commandTo, erasedReply, type Outgoing } from '@belay/bus';
import { type Moment, remindAt, type RowMachine } from '@belay/durable';
import type { EraseOrder, Memory, ThreadJoin, ThreadLeave, ThreadRefused } from '@belay/messages';

const MAX_IN_LINE = 1000;
/** With this many runs aside, the next that waits for staff keeps the thread. */
const MAX_ASIDE = 20;

interface Place extends Pick<ThreadJoin, 'runId' | 'stateName' | 'nth'> {
  /** What it asks of the run that has the thread. */
  wants?: 'interrupt' | 'pass';
}

export interface ThreadRow {
  tenant: string;
  id: string;
  agents: string[];
  /** The party of its first run, or `ANYONE`. A thread that was stored without one gets it when it is next joined. */
  owner?: string;
  /** The first has the thread. */
  line: Place[];
  /** The open runs that have stepped aside, each after its `nth` turn. */
  aside?: { runId: string; nth: number; digests: string[] }[];
  /** For the list of threads, until a run of it is erased. */
  listed?: { title: string; userKey?: string };
  /** Counts the turns, so that a late message cannot bring an old memory back. */
  number: number;
  grantedAt: number;
  memory: Omit<Memory, 'state'>;
  states: Record<string, Record<string, unknown>>;
  /** Nothing is left in its memory of the turns up to this one. */
  forgottenThrough?: number;
  /** A run of it is being erased, and the one that has the thread holds a copy of the memory. */
  mustForget?: true;
}

export type Join = ThreadJoin & {
  party: string;
  /** The runs in the line whose leave is still on its way. */
  ended: string[];
  /** For a thread that has no owner yet, as its runs show it. */
  firstParty?: string;
};

export type ThreadInput = Join | ThreadLeave | EraseOrder;

const ANYONE = '*';

export const OF_ANOTHER =
  'This thread belongs to another user. Every run on it must have the user of its first run, or none if that had none. Use a new threadId, or set thread.shared before it begins.';

export const admits = (
  owner: string | undefined,
  { party, isChat }: Pick<Join, 'party' | 'isChat'>,
): boolean => owner === undefined || owner === party || (owner === ANYONE && !isChat);

const EMPTY_MEMORY: ThreadRow['memory'] = {
  history: { hash: null, tokenBound: 0, turns: 0, isMasked: true },
  spent: { inputTokens: 0, outputTokens: 0, nanos: '0' },
  vault: {},
  excerpts: {},
};

const newThread = ({ tenant, id, now }: Moment): ThreadRow => ({
  tenant,
  id,
  agents: [],
  line: [],
  number: 0,
  grantedAt: now,
  memory: EMPTY_MEMORY,
  states: {},
});

const isInLine = (thread: ThreadRow | undefined, runId: string): boolean =>
  thread?.line.some((place) => place.runId === runId) ?? false;

/** Its run has had that turn, and stepped aside. */
const isStale = ({ aside }: ThreadRow, { runId, nth = 0 }: ThreadJoin): boolean =>
  aside?.some((one) => one.runId === runId && nth <= one.nth) ?? false;

export const isTaken = (thread: ThreadRow, join: ThreadJoin): boolean =>
  isInLine(thread, join.runId) || isStale(thread, join);

function joined(before: ThreadRow, join: Join, now: number): ThreadRow[] {
  const { runId, agent, stateName, whenBusy, ended, party, firstParty, isShared, nth } = join;
  const owner = before.owner ?? firstParty ?? (isShared ? ANYONE : party);
  const thread = { ...before, owner };
  const { line } = thread;
  const isBusy = whenBusy === 'refuse' && line.some((place) => !ended.includes(place.runId));
  const isRefused = isBusy || !admits(owner, join) || (line.length >= MAX_IN_LINE && !nth);
  if (isTaken(thread, join) || isRefused) return before.owner ? [] : [thread];
  const wants = whenBusy === 'interrupt' ? whenBusy : join.isChat && !nth ? 'pass' : undefined;
  const { title = '', userKey } = join;
  return [
    {
      ...thread,
      agents: [...new Set([...thread.agents, agent])],
      listed: thread.listed ?? { title, userKey: owner === ANYONE ? undefined : userKey },
      line: [...line, { runId, stateName, nth, wants }],
      ...(line.length === 0 && { number: thread.number + 1, grantedAt: now }),
    },
  ];
}

/** Each chapter builds on the one before, so the history goes as a whole. What was spent stays counted. */
function forgotten({ mustForget, listed, ...thread }: ThreadRow, through: number): ThreadRow {
  const memory = { ...EMPTY_MEMORY, spent: thread.memory.spent };
  return { ...thread, memory, states: {}, forgottenThrough: through };
}

const remembers = (thread: ThreadRow | undefined, { turn }: EraseOrder): thread is ThreadRow =>
  thread !== undefined && (turn?.number ?? 0) > (thread.forgottenThrough ?? 0);

function forgetting(thread: ThreadRow | undefined, order: EraseOrder): ThreadRow[] {
  if (!remembers(thread, order) || thread.mustForget) return [];
  return [
    thread.line.length > 0 ? { ...thread, mustForget: true } : forgotten(thread, thread.number),
  ];
}

/** A run's step aside counts only in the turn that it was made in, since the run comes back. */
function isDue({ line, aside, number }: ThreadRow, leave: ThreadLeave): boolean {
  const isOwn = ({ runId }: Place): boolean => runId === leave.runId;
  if (leave.aside) return number === leave.number && line.findIndex(isOwn) === 0;
  return line.some(isOwn) || (aside?.some(isOwn) ?? false);
}

export function left(thread: ThreadRow, leave: ThreadLeave, now: number): ThreadRow {
  const { runId } = leave;
  const others = thread.aside?.filter((one) => one.runId !== runId) ?? [];
  const aside = leave.aside ? [...others, { runId, ...leave.aside }] : others;
  const next = { ...handedOn(thread, leave, now), aside: aside.length > 0 ? aside : undefined };
  return thread.mustForget && next.number > thread.number ? forgotten(next, thread.number) : next;
}

function handedOn(thread: ThreadRow, leave: ThreadLeave, now: number): ThreadRow {
  const [first] = thread.line;
  const line = thread.line.filter(({ runId }) => runId !== leave.runId);
  if (first?.runId !== leave.runId) return { ...thread, line };

  const next = { ...thread, line, number: thread.number + 1, grantedAt: now };
  if (!leave.memory || leave.number !== thread.number) return next;
  const { state, ...memory } = leave.memory;
  const kept = first.stateName && state && { [first.stateName]: state };
  return { ...next, memory, states: { ...thread.states, ...kept } };
}

function grantOf({ tenant, line: [first], number, memory, states, aside }: ThreadRow): Outgoing[] {
  if (!first) return [];
  const { runId, stateName = '' } = first;
  const state = Object.hasOwn(states, stateName) ? states[stateName] : undefined;
  const waiting = aside?.flatMap((one) => (one.runId === runId ? [] : one.digests));
  const grant = { id: runId, runId, number, memory: { ...memory, state, waiting } };
  return [commandTo('runs', { tenant }, { type: 'thread.granted', ...grant })];
}

function wishOf({ tenant, line: [first, ...others], number, aside = [] }: ThreadRow): Outgoing[] {
  // A run that has come back is telling an outcome, which its thread must not lose.
  const interrupter = first?.nth
    ? undefined
    : others.find(({ wants }) => wants === 'interrupt')?.runId;
  const mayPass = aside.length < MAX_ASIDE && others.some(({ wants }) => wants);
  if (!first || !(interrupter ?? mayPass)) return [];
  const wish = { id: interrupter ?? first.runId, runId: first.runId, number, interrupter };
  return [commandTo('runs', { tenant }, { type: 'thread.wanted', ...wish })];
}

export function refusalOf({ id, line, owner }: ThreadRow, join: Join): ThreadRefused {
  const { runId } = join;
  const refusal = { type: 'thread.refused', id: runId, runId } as const;
  if (!admits(owner, join)) return { ...refusal, message: OF_ANOTHER, isOfAnother: true };
  const message =
    line.length >= MAX_IN_LINE
      ? `The thread "${id}" has ${MAX_IN_LINE} runs in line. Send this one later.`
      : `The thread "${id}" is busy with the run "${line[0]?.runId}". Wait for it, or set whenBusy to queue.`;
  return { ...refusal, message };
}

/** This row alone decides which run has a thread. */
export const threadMachine: RowMachine<ThreadRow, ThreadInput> = {
  name: 'threads',
  format: 1,
  decide(thread, input, at) {
    if (input.type === 'thread.join') return joined(thread ?? newThread(at), input, at.now);
    if (input.type === 'erase') return forgetting(thread, input);
    if (input.type === 'tick' || !thread || !isDue(thread, input)) return [];
    return [left(thread, input, at.now)];
  },
  owed: (thread) => [...grantOf(thread), ...wishOf(thread)],
  reply(thread, input, { tenant }) {
    if (input.type === 'erase') return remembers(thread, input) ? [] : [erasedReply(tenant, input)];
    if (input.type !== 'thread.join' || !thread || isTaken(thread, input)) return [];
    return [commandTo('runs', { tenant }, refusalOf(thread, input))];
  },
  dueAt: ({ line, grantedAt }, now) => (line.length > 0 ? remindAt(grantedAt, now) : null),
};
