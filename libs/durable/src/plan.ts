import type { Outgoing } from '@belay/bus';
import type { Key } from '@belay/store';
import { type Decision, decideAll } from './decision.ts';
import type { Cached } from './machine-cache.ts';
import type { Machine, Tick } from './machine.ts';
import type { Change, Storage, Stored } from './storage.ts';

export interface Outcome<State, Event> {
  /** Committed, with the rest of the batch applied. */
  state: State | undefined;
  /** What this input recorded. */
  events: Event[];
  /** Resolves once all that the state owes has reached the bus. */
  sent: Promise<void>;
}

/**
 * A message comes again until it is handled. A caller does not, so its write carries an alarm. The host's own
 * `feed` sends what could wait, and its `receipt` records that this has left.
 */
export type Source = 'message' | 'caller' | 'alarm' | 'feed' | 'receipt';

export interface Submission<State, Input, Event> {
  key: Key;
  input: Input | Tick;
  source: Source;
  /** Its message can be put aside, so it need not wait for costly work. */
  mayDefer?: boolean | undefined;
  resolve(outcome: Outcome<State, Event>): void;
  reject(error: unknown): void;
}

/** What one batch has for one machine. */
export interface Job<State, Input, Event> {
  key: Key;
  submissions: Submission<State, Input, Event>[];
}

export interface Plan<State, Input, Event> extends Job<State, Input, Event> {
  base: Cached<State>;
  decision: Decision<State, Event>;
  change: Change<State, Event> | undefined;
  dueAt: number | null;
  /** Whether the store will hold an alarm that has no use once the messages have left. */
  leavesAlarm: boolean;
  /** What its events report, and whether all of that may wait. */
  reports: Outgoing[];
  mayWait: boolean;
  /** The ids of what it owes and does not send now. */
  skipped?: Set<string>;
  /** Once its decision stands. */
  stored?: Stored<State>;
}

export type Committed<State, Input, Event> = Plan<State, Input, Event> & { stored: Stored<State> };

/** What one machine would write and send for its inputs, if `base` is still its latest state. */
export function planOf<State, Input, Event, Facts>(
  machine: Machine<State, Input, Event, Facts>,
  { keepsOldAlarms }: Storage<State, Event>,
  job: Job<State, Input, Event>,
  base: Cached<State>,
  now: number,
  facts: Facts,
): Plan<State, Input, Event> {
  const { key, submissions } = job;
  const { state: before, unpublished: earlier = [] } = base.stored;
  const inputs = submissions.flatMap(({ input, source }) => (isOwn(source) ? [] : [input]));
  const at = { tenant: key.tenant, id: key.id, now };
  const decision = decideAll(machine, base.stored, inputs, at, facts);
  const { state, events } = decision;
  const left = base.sent?.by.status === 'left' ? base.sent.ids : undefined;
  const carried = left ? earlier.filter(({ message }) => !left.has(message.id)) : earlier;
  const unpublished = carried.concat(decision.projected);
  const isReceipt = hasSource(job, 'receipt') && carried.length < earlier.length;
  const mayWait =
    !hasSource(job, 'alarm') &&
    !hasSource(job, 'feed') &&
    unpublished.every(({ message }) => message.mayWait);

  const dueAt = state ? machine.dueAt(state, now) : null;
  const wasDueAt = before ? machine.dueAt(before, now) : null;
  const change =
    state && (events.length > 0 || state !== before || isReceipt)
      ? {
          key,
          base: base.stored,
          events,
          state,
          now,
          dueAt,
          needsAlarm: (dueAt ?? Infinity) < (wasDueAt ?? Infinity),
          unpublished,
          published: carried[0] && carried[0].seq - 1,
        }
      : undefined;
  const cameToRest = keepsOldAlarms && dueAt === null && wasDueAt !== null;
  const leavesAlarm = hasSource(job, 'alarm') || cameToRest;
  // The alarm of an expiry is no reminder, so it sends only what the expiry adds.
  const isExpiry = before && state !== before && events.length === 0;
  const skipped =
    isExpiry && submissions.every(({ source }) => source === 'alarm')
      ? new Set(machine.owed(before, key).map(({ id }) => id))
      : undefined;
  const reports = (change ? unpublished : earlier).map(({ message }) => message);
  return {
    key,
    submissions,
    base,
    decision,
    change,
    dueAt,
    leavesAlarm,
    reports,
    mayWait,
    skipped,
  };
}

export const isOwn = (source: Source): boolean => source === 'feed' || source === 'receipt';

export function hasSource(
  { submissions }: { submissions: { source: Source }[] },
  wanted: Source,
): boolean {
  return submissions.some(({ source }) => source === wanted);
}

/** Whether it writes something that owes messages, and no message will come again to have them sent. */
export function needsResendAlarm<State, Input, Event>(
  plan: Plan<State, Input, Event>,
): plan is Plan<State, Input, Event> & { change: Change<State, Event> } {
  const { change, decision, reports } = plan;
  const owes = decision.owed.length + reports.length > 0;
  return !!change && owes && (hasSource(plan, 'caller') || hasSource(plan, 'alarm'));
}

/** A request that changed nothing has no sending of its own, and no lost one to make up for. */
export function isIdle(plan: { change: unknown; submissions: { source: Source }[] }): boolean {
  return (
    !plan.change &&
    plan.submissions.every(({ source }) => source === 'caller' || source === 'receipt')
  );
}
