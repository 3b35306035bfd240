import type { TranscriptEntry, TranscriptSegment } from '@belay/messages';
import { digest } from '@belay/store';

const MAX_RECENT_BYTES = 32 * 1024;

// Tokens that a provider adds around what we send. Anthropic's preamble for tools is the largest.
const FRAMING = { request: 64, entry: 16, tools: 600 };

/** A run keeps only its recent entries. Older ones are sealed into a chain of blobs. */
export interface Transcript {
  recent: TranscriptSegment;
  recentBytes: number;
  /** Sealed segments that no model call is known to have stored yet. */
  unsaved: { hash: string; text: string }[];
  /** No token is shorter than a byte, so bytes and framing bound the prompt. */
  tokenBound: number;
}

export const EMPTY_TRANSCRIPT: Transcript = {
  recent: { v: 1, previous: null, entries: [] },
  recentBytes: 0,
  unsaved: [],
  tokenBound: FRAMING.request,
};

export function append(transcript: Transcript, entries: TranscriptEntry[]): Transcript {
  const bytes = Buffer.byteLength(JSON.stringify(entries));
  const offersTools = entries.some((entry) => entry.role === 'system' && entry.tools.length > 0);
  const framing = entries.length * FRAMING.entry + (offersTools ? FRAMING.tools : 0);
  const tokenBound = transcript.tokenBound + bytes + framing;
  const recent = { ...transcript.recent, entries: [...transcript.recent.entries, ...entries] };
  const recentBytes = transcript.recentBytes + bytes;
  if (recentBytes <= MAX_RECENT_BYTES) return { ...transcript, recent, recentBytes, tokenBound };

  const text = JSON.stringify(recent);
  const hash = digest(text);
  return {
    recent: { v: 1, previous: hash, entries: [] },
    recentBytes: 0,
    unsaved: [...transcript.unsaved, { hash, text }],
    tokenBound,
  };
}
