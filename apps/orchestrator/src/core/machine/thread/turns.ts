import {
  asText,
  isJsonObject,
  type Memory,
  type ProposedCall,
  type Tally,
  type TranscriptEntry,
} from '@belay/messages';
import type { Handover } from '../state.ts';

// How a chat's turns depart from taking the thread one after another. These are stored.

/** A turn that replaces the latest ones, as a regenerated answer or an edited message does. */
export interface Rewind {
  /** The thread's latest turn when it was asked for. */
  from: Memory['last'];
  to: Pick<Memory, 'history' | 'last' | 'excerpts'>;
  /** Tells the model of the calls that the replaced turns have made. */
  note?: string;
}

/** A run whose calls wait for staff has let the thread go on without it. */
export interface Absence {
  handover: Handover;
  /** The calls that were open, and the digests by which later runs know them. */
  calls: (ProposedCall & { ref: string })[];
  digests: string[];
  /** What it had spent by then, which its thread has counted. */
  spent: Tally;
  results?: (TranscriptEntry & { role: 'tool' })[];
}

/** A chat's message is its text, or `{text, files}`. */
export const wordsOf = (input: unknown): string =>
  isJsonObject(input) && typeof input.text === 'string' && Array.isArray(input.files)
    ? input.text
    : asText(input);
