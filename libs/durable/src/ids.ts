import { digest } from '@belay/store';

const LAST_TIME = 10 ** 15 - 1;

/** The same parts give the same id, on every replica and after every restart. */
export function deriveId(prefix: string, ...parts: (string | number)[]): string {
  return `${prefix}_${digest(JSON.stringify(parts)).slice(0, 32)}`;
}

/** A position in a table's index that sorts by time. */
export function positionAt(time: number, id = ''): string {
  return `${String(time).padStart(15, '0')}.${id}`;
}

/** As `positionAt`, with the newest first. */
export function newestFirstAt(time: number, id = ''): string {
  return positionAt(Math.min(Math.max(LAST_TIME - time, 0), LAST_TIME), id);
}
