import type { Outgoing } from '@belay/bus';
import { type Format, upgraded } from '@belay/messages';
import type { Alarms, Key, OnPlaced } from '@belay/store';

/** A machine as the store had it at one version. */
export interface Stored<State> {
  version: number;
  state: State | undefined;
  eventCount: number;
  /** Roughly what it costs to keep in memory, in characters. */
  weight: number;
  /** What its events tell, back to the last version whose messages are known to have left. */
  untold?: Outgoing[];
}

export const NOTHING_STORED: Stored<never> = {
  version: 0,
  state: undefined,
  eventCount: 0,
  weight: 1,
};

export interface Change<State, Event> {
  key: Key;
  base: Stored<State>;
  events: Event[];
  state: State;
  now: number;
  dueAt: number | null;
  /** False when an alarm of an earlier version rings in time. */
  needsAlarm: boolean;
  untold: Outgoing[];
  /** Whether `untold` still holds some of earlier versions. */
  carriesOver: boolean;
}

/** Where a host keeps its machines. */
export interface Storage<State, Event> {
  readonly alarms: Alarms;
  /** Whether an alarm outlives the version that set it. */
  readonly keepsOldAlarms: boolean;
  /** Brings each up to date. One that has not changed comes back as it is. */
  refresh(known: { key: Key; base: Stored<State> }[]): Promise<Stored<State>[]>;
  /** Gives undefined for a change whose base is no longer the latest. */
  commit(
    changes: Change<State, Event>[],
    onPlaced?: OnPlaced,
  ): Promise<(Stored<State> | undefined)[]>;
}

export function readStored<Body>(format: Format, text: string): Body {
  return upgraded<Body>(format, JSON.parse(text));
}
