import { digest } from '@belay/store';

/** The same parts give the same id, on every replica and after every restart. */
export function deriveId(prefix: string, ...parts: (string | number)[]): string {
  return `${prefix}_${digest(JSON.stringify(parts)).slice(0, 32)}`;
}
