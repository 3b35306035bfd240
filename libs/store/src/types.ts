/** For what belongs to no tenant. No tenant's id can start like this. */
export const NO_TENANT = '_system';

/** No JSON text starts like this. */
export const LEFT_OUT = '#';

export interface Key {
  tenant: string;
  id: string;
}

export interface Versioned {
  /** Counts from 1. A write names the version that it makes. */
  version: number;
  /** JSON text, of any size. */
  body: string;
}

export interface Alarm extends Key {
  version: number;
  dueAt: number | null;
}

export interface Due extends Key {
  dueAt: number;
}

/** The sweeper's view. Like a count it crosses tenants, and gives no content. */
export interface Alarms {
  /** The keys with an alarm at or before `now`, earliest first. A key may repeat. */
  due(now: number, limit: number): Promise<Due[]>;
  /** Replaces the alarms that were set up to `version`. Those of later versions stay. */
  reschedule(alarms: Alarm[]): Promise<void>;
}

interface JournalEntry extends Key, Versioned {
  dueAt?: number | null;
}

export interface JournalRange extends Key {
  after: number;
  limit?: number;
}

export interface StreamEnd extends Key {
  version: number;
}

/** Streams of entries that change only when they are erased. */
export interface Journal extends Alarms {
  /** For each entry: true once it is on disk, or false if its version was taken. */
  append(entries: JournalEntry[]): Promise<boolean[]>;
  /** With `maxBytes`, a larger body may come as `LEFT_OUT` and its bytes. */
  read(ranges: JournalRange[], maxBytes?: number): Promise<Versioned[][]>;
  /**
   * The last version of up to `limit` streams that follow `after`, and of none only at the end. Like `due` it
   * crosses tenants. Ids descend, so those that begin with a time come newest first.
   */
  ends(after: Key | undefined, limit: number): Promise<StreamEnd[]>;
  /**
   * Gives each entry of a range the body, or removes it if that is null, range after range. Its alarm
   * goes. A range without a limit also ends every large body of its stream.
   */
  overwrite(ranges: (JournalRange & { body: string | null })[]): Promise<void>;
}

export interface Listing<Index extends string> {
  /** Orders the row within every index, and must be unique there. */
  position: string;
  /** The row is found in the indexes that it has a value for. */
  keys: Partial<Record<Index, string>>;
}

export interface RowWrite<Index extends string> extends Key, Versioned {
  dueAt?: number | null;
  listing?: Listing<Index>;
}

export interface Row extends Versioned {
  id: string;
  position: string;
}

export interface RowQuery<Index extends string> {
  tenant: string;
  index: Index;
  anyOf: string[];
  /** A position. */
  after?: string;
  limit: number;
  /** From the last position to the first. `after` and `through` follow that order. */
  isReversed?: boolean;
  /** The last position to look at. */
  through?: string;
  /** How many rows to pass over, which costs no read of them. Only for a single value. */
  skip?: number;
  /** Only the rows whose body has `all` these texts, or lacks `orLacks`. The store reads the others, and sends none. */
  text?: { all: string[]; orLacks: string };
}

/** How many of a tenant's rows have one value in an index. */
export interface Count {
  tenant: string;
  value: string;
  rows: number;
}

/** The positions between two, without either. */
export interface Stretch {
  after?: string;
  before?: string;
}

/** Rows that are replaced whole. */
export interface Table<Index extends string = never> extends Alarms {
  /** For each row: true once it is on disk, or false if it is no longer at the version before. */
  put(rows: RowWrite<Index>[]): Promise<boolean[]>;
  /** With `maxBytes`, a larger body may come as `LEFT_OUT` and its bytes. */
  get(keys: Key[], maxBytes?: number): Promise<(Row | undefined)[]>;
  /** In order of position. */
  find(query: RowQuery<Index>): Promise<Row[]>;
  /** It walks the whole index, or one tenant's part, and reads no row. */
  count(index: Index, tenant?: string, stretch?: Stretch): Promise<Count[]>;
  /** The fence goes with a row: any version can then be written. */
  remove(keys: Key[]): Promise<void>;
}

export interface BlobRef {
  tenant: string;
  /** The run or stream that it belongs to. */
  owner: string;
  hash: string;
}

export interface Blob extends BlobRef {
  text: string;
}

/** All blobs of an owner, unless one `hash` is named, or those that sort `below` one. */
export interface BlobRange extends Omit<BlobRef, 'hash'> {
  hash?: string;
  below?: string;
}

/** Immutable texts, named by their digest. Putting one again does nothing. */
export interface Blobs {
  put(blobs: Blob[]): Promise<void>;
  get(refs: BlobRef[]): Promise<(string | undefined)[]>;
  remove(ranges: BlobRange[]): Promise<void>;
}

export interface StoreAdapter {
  blobs: Blobs;
  journal(name: string): Journal;
  table<Index extends string>(name: string, indexes: readonly Index[]): Table<Index>;
  isReachable(): Promise<boolean>;
  close(): Promise<void>;
}

/** One piece of a store, as a backup holds it. It is the same for both adapters. */
export type Item =
  | { journal: string; entry: JournalEntry }
  | { table: string; row: RowWrite<string> }
  | { blob: Blob };
