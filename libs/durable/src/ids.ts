import { digest } from '@belay/store';

/** The same parts give the same id, on every replica and after every restart. */
export function deriveId(prefix: string, ...parts: (string | number)[]): string {
  return `${prefix}_${digest(JSON.stringify(parts)).slice(0, 32)}`;
}

/** A position in a table's index that sorts by time. */
export function positionAt(time: number, id = ''): string {
  return `${String(time).padStart(15, '0')}.${id}`;
}
