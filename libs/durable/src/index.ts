export { newestFirstAt, positionAt } from '@belay/store';
export { type Clock, systemClock } from './clock.ts';
export { Durable } from './durable.ts';
export { type Erase, eraseRows, type Order, serveAndErase } from './erasing.ts';
export { Host } from './host.ts';
export type { Outcome } from './plan.ts';
export { deriveId } from './ids.ts';
export { JournalStorage, type Recorded } from './journal-storage.ts';
export {
  type Happening,
  type Machine,
  type Moment,
  remindAt,
  type RowMachine,
  type Tick,
} from './machine.ts';
export { RowStorage } from './row-storage.ts';
export { NOTHING_STORED, readStored, type Stored, Unreadable } from './storage.ts';
