import type { Usage } from '@belay/messages';
import { type Style, styled, type Text } from './text.ts';

const STYLE_OF_STATUS: Record<string, Style> = {
  completed: 'green',
  succeeded: 'green',
  ok: 'green',
  waiting: 'yellow',
  pending: 'yellow',
  warn: 'yellow',
  failed: 'red',
  fail: 'red',
  expired: 'red',
  revoked: 'red',
  cancelled: 'dim',
  withdrawn: 'dim',
  skip: 'dim',
};

export function status(word: string): Text {
  const style = STYLE_OF_STATUS[word];
  return style ? styled(style, word) : word;
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} d`;
}

export const between = (start: string, end?: string | null): string =>
  duration((end ? Date.parse(end) : Date.now()) - Date.parse(start));

export function ago(time: string): string {
  return Date.now() - Date.parse(time) < 60_000 ? 'just now' : `${between(time)} ago`;
}

export const usageLine = ({ inputTokens, outputTokens, costUsd, unpricedTokens }: Usage): string =>
  `$${costUsd}, ${counted(inputTokens + outputTokens, 'token')}${unpricedTokens ? ` (${unpricedTokens} with no price)` : ''}`;

/** A word of a command that the user may paste into a shell. */
export const shellWord = (word: string): string =>
  /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
