import type { Rounds } from '@belay/messages';
import { digest } from '@belay/store';
import type { Transcript } from '../model/transcript.ts';

/** What a model's code, or a workflow's body, has been told. */
export interface Told<Round> {
  told: Rounds<Round>;
  unsaved: Transcript['unsaved'];
}

export const NO_ROUNDS: Rounds<never> = { v: 1, previous: null, rounds: [] };

/** It seals as a transcript does, so that each command carries a bounded part of the rounds. */
export function withRound<Round>(
  { told, unsaved }: Told<Round>,
  round: Round,
  maxCharacters: number,
): Told<Round> {
  const recent = { ...told, rounds: [...told.rounds, round] };
  const text = JSON.stringify(recent);
  if (text.length <= maxCharacters) return { told: recent, unsaved };
  const hash = digest(text);
  return { told: { ...NO_ROUNDS, previous: hash }, unsaved: [...unsaved, { hash, text }] };
}
