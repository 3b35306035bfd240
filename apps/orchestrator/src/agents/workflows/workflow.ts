import type { Strategy } from '@belay/messages';
import type { Breaks } from './breaks.ts';
import { Walk } from './walk.ts';

/** A workflow is a strategy that makes its own calls, and never takes a turn with a model. */
export const workflowWith = (breaks: Breaks): Strategy => ({
  next: (cue, run) => new Walk(run, breaks).from(cue),
});
