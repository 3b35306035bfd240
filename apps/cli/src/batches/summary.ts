import type { Batch } from '@belay/messages';
import { usageLine } from '../terminal/formats.ts';

/** Leaves out what there is none of. */
export function countsLine({ total, counts }: Batch): string {
  const { completed, failed, cancelled = 0, waiting = 0, open } = counts;
  const rest = Object.entries({ failed, cancelled, waiting, 'to do': open - waiting });
  const number = (count: number): string => count.toLocaleString('en-US');
  return [
    `${number(completed)} of ${number(total)} completed`,
    ...rest.flatMap(([what, count]) => (count > 0 ? `${number(count)} ${what}` : [])),
  ].join(', ');
}

export const summaryOf = (batch: Batch): string =>
  `${countsLine(batch)}. ${usageLine(batch.usage)}`;
