export { type Clock, systemClock } from './clock.ts';
export { Durable } from './durable.ts';
export { Host, type Outcome } from './host.ts';
export { deriveId, positionAt } from './ids.ts';
export { JournalStorage, type Recorded } from './journal-storage.ts';
export { type Machine, type Moment, remindAt, type RowMachine, type Tick } from './machine.ts';
export { RowStorage } from './row-storage.ts';
