import { hash } from 'node:crypto';

export function digest(text: string): string {
  return hash('sha256', text);
}

/** As long as half a digest, and sorts by time. An index then grows at its end, and few of its pages are written. */
export function timedDigest(time: number, text: string): string {
  return Math.floor(time).toString(16).padStart(11, '0') + digest(text).slice(0, 21);
}
