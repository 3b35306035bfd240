import type { Move, Strategy } from '@belay/messages';

const HINTS: Record<number, string> = {
  2: 'You have two turns left, and tools in the first of them only. Wrap up.',
  1: 'This is your last turn, and it has no tools. Answer from what you know, and say what is left undone.',
};

/** The turn after results, with a word to the model when few are left. */
export function goOn(turnsLeft: number): Move {
  return { type: 'ask', hint: HINTS[turnsLeft] };
}

/** The model calls tools until it answers. Without tools, that is `predict`. */
export const react: Strategy = {
  next(cue, { turnsLeft }) {
    if (cue.type === 'answer') return { type: 'finish', output: cue.text };
    return cue.type === 'results' ? goOn(turnsLeft) : { type: 'ask' };
  },
};
