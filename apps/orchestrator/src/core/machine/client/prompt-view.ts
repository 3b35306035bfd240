import { indexesIn, type Range, type View } from '@belay/messages';
import type { Transcript } from '../model/transcript.ts';
import type { ActiveRun } from '../state.ts';

export const lengthOf = ({ bounds = [] }: Transcript): number => bounds.length;

/** The request's messages, and all that the run has added since. */
export function viewOf({ client, transcript }: ActiveRun): View | undefined {
  if (!client?.request) return undefined;
  const { head, history, marks, start, answers } = client.request;
  const own: Range[] = start < lengthOf(transcript) ? [[start, lengthOf(transcript)]] : [];
  return {
    ranges: [...head, ...history, ...own],
    marks,
    mayAnswer: answers.length > 0 || undefined,
  };
}

export function boundOfView({ bounds = [] }: Transcript, { ranges, marks }: View): number {
  const ofMarks = marks ? Buffer.byteLength(JSON.stringify(marks)) : 0;
  return indexesIn(ranges).reduce((sum, index) => sum + (bounds[index] ?? 0), ofMarks);
}
