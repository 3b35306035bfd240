import { deriveId } from '@belay/durable';
import type {
  Actor,
  AuditRecord,
  Overlap,
  RunRequest,
  ScheduleDefinition,
  ScheduleTick,
} from '@belay/messages';
import type { Requester } from '../../agents/agents.ts';

/** Whom a run is started as. A key that is held to some agents holds its schedules to them too. */
export type Starter = Omit<Requester, 'tenant'>;

export type Reason = NonNullable<ScheduleTick['reason']>;

/** A tick whose run is yet to start. */
export interface Waiting {
  at: number;
  runId: string;
  overlap: Overlap;
  trigger?: { id: string; by: Starter };
  waitsFor?: 'overlap' | 'quota';
}

/** A tick that has a run, or a row of ticks that were skipped for one reason. */
export interface Settled {
  at: number;
  through?: number;
  trigger?: string;
  runId?: string;
  reason?: Reason;
  message?: string;
}

export interface LiveSchedule {
  name: string;
  definition: ScheduleDefinition;
  createdAt: number;
  saved: { at: number; by: Starter };
  pause?: { at: number; by: Actor; reason?: string };
  /** The earliest tick that has not been dealt with. It stands still in a pause. */
  nextAt: number | null;
  /** No tick up to here comes again, whatever a replica's clock or a new timetable says. */
  doneThrough: number;
  line: Waiting[];
  /** Stored before the run starts, so that every attempt makes the same request. */
  starting?: { tick: Waiting; request: RunRequest; by: Starter };
  /** Its runs that are not known to have ended. */
  openRunIds: string[];
  /** The latest to be settled is first. */
  settled: Settled[];
  /** When the front of the line last changed. */
  movedAt: number;
  /** The tenant's count of restores, when the schedule last looked. */
  restores: number;
}

export type Change = Pick<AuditRecord, 'type' | 'data'> & { at: number; actor: Actor };

/** It outlives a deletion, as the fence against replicas that remember the schedule. */
export interface ScheduleRow {
  live?: LiveSchedule;
  /** Counts the changes that people made. */
  revision: number;
  /** Those that the audit trail may not have yet. */
  untold: (Change & { revision: number })[];
}

export const isoOf = (time: number): string => new Date(time).toISOString();

export const runIdOfTick = ({ name }: LiveSchedule, at: number): string =>
  deriveId('tick', name, at);

/** A schedule that is made anew knows none of the old one's triggers. */
export const runIdOfTrigger = ({ name, createdAt }: LiveSchedule, id: string): string =>
  deriveId('trigger', name, createdAt, id);

/** In their order. */
export const waitingOf = ({ starting, line }: LiveSchedule): Waiting[] =>
  starting ? [starting.tick, ...line] : line;
