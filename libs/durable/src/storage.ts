import type { Outgoing } from '@belay/bus';
import { type Format, messageOf, upgraded } from '@belay/messages';
import { type Alarms, type Key, RecordFault } from '@belay/store';

/** A message that reports the event `seq`. */
export interface Projected {
  seq: number;
  message: Outgoing;
}

/** A machine as the store had it at one version. */
export interface Stored<State> {
  version: number;
  state: State | undefined;
  eventCount: number;
  /** Roughly what it costs to keep in memory, in characters. */
  weight: number;
  /** What its events report, from the first whose messages are not known to have left. */
  unpublished?: Projected[];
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
  unpublished: Projected[];
  /** The last event whose messages are known to have left, if that is not the last of `base`. */
  published?: number;
}

export interface Known<State> {
  key: Key;
  base: Stored<State>;
}

export class Unreadable {
  constructor(
    readonly error: unknown,
    /** The latest, which its alarm hangs on. */
    readonly version: number,
  ) {}
}

/** One that has not changed comes back as it is, and one that was left for later as undefined. */
export type Loaded<State> = Stored<State> | Unreadable | undefined;

/** In characters. As objects they take several times as much. */
export const MAX_LOADED = 8 * 2 ** 20;

/** For a reader that hosts no machine. It throws if the record cannot be read. */
export async function loadOne<State>(
  storage: Pick<Storage<State, never>, 'load'>,
  key: Key,
  base: Stored<State> = NOTHING_STORED,
): Promise<Stored<State>> {
  const [loaded = base] = await storage.load([{ key, base }]);
  if (loaded instanceof Unreadable) throw asRecordFault(loaded.error);
  return loaded;
}

const asRecordFault = (cause: unknown): RecordFault =>
  cause instanceof RecordFault ? cause : new RecordFault(messageOf(cause), { cause });

/** Where a host keeps its machines. */
export interface Storage<State, Event> {
  readonly alarms: Alarms;
  /** Whether an alarm outlives the version that set it. */
  readonly keepsOldAlarms: boolean;
  /** Brings each up to date. Once it has loaded `MAX_LOADED` it leaves the rest for another call. */
  load(known: Known<State>[]): Promise<Loaded<State>[]>;
  /** Hears of a record that a query passed over. */
  onUnreadable?: (key: Key, unreadable: Unreadable) => void;
  /** Gives undefined for a change whose base is no longer the latest. */
  commit(changes: Change<State, Event>[]): Promise<(Stored<State> | undefined)[]>;
}

export function readStored<Body>(format: Format, text: string): Body {
  try {
    return upgraded<Body>(format, JSON.parse(text));
  } catch (error) {
    // The parser's own words quote the text, which may be a user's.
    const isText = (error as Error).name === 'SyntaxError';
    throw isText
      ? new RecordFault(`${format.name} holds a damaged or missing body.`)
      : asRecordFault(error);
  }
}
