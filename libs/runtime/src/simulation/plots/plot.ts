import type { BodyRound, BodyStop, ModelAnswer, Prompt, TranscriptEntry } from '@belay/messages';
import type { Check } from '../invariants/check.ts';
import type { Terms } from '../invariants/facts.ts';
import type { Dice } from '../world.ts';

export const BODY_TOOL = 'body';

/** What a model makes of its prompt. */
export interface Reading extends Prompt {
  /** Of the run that a customer asked for. */
  runId: string;
  amount: number;
  instructions: string;
  /** Besides a hint that few turns are left. */
  last: TranscriptEntry;
  /** Its own answers that it can still see. */
  turns: number;
  /** It is asked about a conversation, as a critic, a planner or for a summary. */
  isAside: boolean;
}

/** One way to tell the refund story: its agents, what their model says, and what must then hold. */
export interface Plot {
  /** Changes to the refund agent. */
  agent?: object;
  /** Likewise, each after those that it starts. */
  children?: object[];
  /** Whether belay.yaml has the shop's `httpTools`. */
  isOverHttp?: boolean;
  threadId?: string;
  /** The name of each event that is sent to a run. */
  events?: string[];
  /** The chance that a worker dies with a call in hand, where the plot needs it more often. */
  workerDeaths?: number;
  /** Of an async workflow, which the worker serves as `BODY_TOOL`. */
  body?(rounds: BodyRound[]): BodyStop;
  overflows?(reading: Reading): boolean;
  answer(reading: Reading, dice: Dice, trouble: number): ModelAnswer;
  isRightOutput?: Terms['isRightOutput'];
  checks?: Record<string, Check>;
}

/** The last, since a thread's earlier runs come first. An aside quotes it, with backslashes. */
export function fieldIn(entries: TranscriptEntry[], name: string): string {
  const pattern = new RegExp(`"${name}\\\\*":\\\\*"?([\\w-]+)`, 'g');
  const said = entries.flatMap(({ role, text }) => (role === 'user' ? text : [])).join();
  return [...said.matchAll(pattern)].at(-1)?.[1] ?? '';
}

export function readingOf(prompt: Prompt): Reading {
  const { entries } = prompt;
  const last = entries.findLast((entry) => !('isHint' in entry)) as TranscriptEntry;
  return {
    ...prompt,
    runId: fieldIn(entries, 'runId'),
    amount: Number(fieldIn(entries, 'amount')),
    instructions: entries[0]?.text ?? '',
    last,
    turns: entries.filter(({ role }) => role === 'assistant').length,
    isAside: last.text.startsWith('<conversation>'),
  };
}

export const saying = (text: string): ModelAnswer => ({ text, calls: [], finish: 'complete' });

export const calling = (...calls: [tool: string, args: object][]): ModelAnswer => ({
  ...saying(''),
  calls: calls.map(([tool, args]) => ({ tool, arguments: JSON.stringify(args) })),
});

/** One that is wrong needs a repair. */
export const finalAnswer = (isWrong = false): ModelAnswer =>
  saying(isWrong ? '{}' : '```json\n{"refunded":true}\n```');
