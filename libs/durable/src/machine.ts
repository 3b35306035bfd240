import type { Outgoing } from '@belay/bus';
import type { Format } from '@belay/messages';
import type { Key } from '@belay/store';
import type { RunIds } from '@belay/telemetry';

/** Which machine is deciding, and when. */
export interface Moment extends Key {
  now: number;
}

/** The input that a machine gets when it is due. It may also come early, or twice. */
export interface Tick {
  type: 'tick';
}

/** One event of a journal, between the states on either side of it. `seq` counts events from 1. */
export interface Happening<State, Event> extends Moment {
  seq: number;
  event: Event;
  before: State | undefined;
  after: State;
}

/**
 * Pure rules. The state is undefined until the first event. `Facts` are looked up for its tenant.
 * Its format names its journal or table, and migrates `{events}` or `{state}`.
 */
export interface Machine<State, Input, Event, Facts = undefined> extends Format {
  /** Records nothing for a repeat, and throws a BelayError to refuse. */
  decide(state: State | undefined, input: Input | Tick, at: Moment, facts: Facts): Event[];
  evolve(state: State | undefined, event: Event, at: Moment): State;
  /** Spares `evolve` and `project`: the state that `decide` reached with this very list, if that has nothing to publish. */
  reached?(events: Event[]): State | undefined;
  /** Every message that this state still needs delivered. The host may send each many times. */
  owed(state: State, key: Key): Outgoing[];
  /** For a journal: the messages that report an event. They are owed until known to have left. */
  project?(happening: Happening<State, Event>): Outgoing[];
  /** Joins what several events report into fewer messages. */
  merge?(messages: Outgoing[]): Outgoing[];
  /** For a journal: what time alone changes. A change is an entry, which may have no events. */
  expire?(state: State, now: number): State;
  /** When it wants a tick. For one state, a later `now` never gives an earlier answer. */
  dueAt(state: State, now: number): number | null;
  /** What answers this input, given the state after it. Every repeat is answered too. */
  reply?(state: State | undefined, input: Input | Tick, at: Moment): Outgoing[];
  /** Whether only repeats can still come, so that it need not stay in memory. */
  isOver?(state: State): boolean;
  /** The run that it works for, for the log. */
  about?(state: State): RunIds;
}

/** A machine that keeps no history: its only event is its next state. */
export type RowMachine<State, Input, Facts = undefined> = Omit<
  Machine<State, Input, State, Facts>,
  'evolve' | 'reached' | 'project' | 'merge' | 'expire'
>;

const SOONEST_REMINDER_MS = 30_000;
const LATEST_REMINDER_MS = 3_600_000;

/** When to send unanswered commands again, in case the bus lost them. The pauses double. */
export function remindAt(lastHeardAt: number, now: number): number {
  return now + Math.min(Math.max(now - lastHeardAt, SOONEST_REMINDER_MS), LATEST_REMINDER_MS);
}
