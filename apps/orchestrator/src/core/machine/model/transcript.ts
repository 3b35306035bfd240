import type { Outgoing } from '@belay/bus';
import type { TranscriptEntry, TranscriptSegment } from '@belay/messages';
import { digest, type Key } from '@belay/store';

/** For a run whose head names no size. */
const LEAST_SEGMENT_BYTES = 32 * 1024;

// Tokens that a provider adds around what we send. Anthropic's preamble for tools is the largest.
const FRAMING = { request: 64, entry: 16, tools: 600, output: 256 };

/** A run keeps only its recent entries. Older ones are sealed into a chain of blobs. */
export interface Transcript {
  recent: TranscriptSegment;
  recentBytes: number;
  segmentBytes?: number;
  /** How many of the recent entries the router has kept. */
  known: number;
  lastRole?: TranscriptEntry['role'];
  /** Sealed segments that no model call is known to have stored yet. */
  unsaved: { hash: string; text: string }[];
  /** No token is shorter than a byte, so bytes and framing bound the prompt. */
  tokenBound: number;
  /** The share of it of each turn that prompts still hold. A turn is an answer and all up to the next. */
  turnBounds: number[];
  /** Of an outside agent's run, whose prompts pick their entries: the share of each. */
  bounds?: number[];
}

export const EMPTY_TRANSCRIPT: Transcript = {
  recent: { v: 1, previous: null, entries: [] },
  recentBytes: 0,
  known: 0,
  unsaved: [],
  tokenBound: FRAMING.request,
  turnBounds: [],
};

/** Once a model has answered. The router has read every sealed segment, and keeps the rest if tools were called. */
export function asRead(transcript: Transcript, isKept: boolean): Transcript {
  return { ...transcript, unsaved: [], known: isKept ? transcript.recent.entries.length : 0 };
}

/** The command stores these sealed segments of its run before it leaves. */
export function withSealed(
  { tenant, id: owner }: Key,
  unsaved: Transcript['unsaved'],
  command: Outgoing,
): Outgoing {
  return { ...command, blobs: unsaved.map((segment) => ({ tenant, owner, ...segment })) };
}

export const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

function framingOf(entry: TranscriptEntry): number {
  if (entry.role === 'assistant') return FRAMING.entry;
  if (entry.role !== 'system')
    return (entry.files ?? []).reduce((sum, { tokens }) => sum + tokens, FRAMING.entry);
  // A schema may go both into the prompt and into the provider's own format, which is longer.
  const schema = entry.outputSchema && Buffer.byteLength(JSON.stringify(entry.outputSchema));
  const forOutput = schema ? 2 * schema + FRAMING.output : 0;
  return FRAMING.entry + (entry.tools.length > 0 ? FRAMING.tools : 0) + forOutput;
}

/** `hiddenTokens` are those of reasoning, which goes back to its model in a form that hides its length. */
export function append(
  transcript: Transcript,
  entries: TranscriptEntry[],
  hiddenTokens = 0,
): Transcript {
  // Each with the comma or the bracket after it.
  const sizes = entries.map((entry) => Buffer.byteLength(JSON.stringify(entry)) + 1);
  const shares = entries.map(
    (entry, i) => (sizes[i] as number) + framingOf(entry) + (i === 0 ? 1 + hiddenTokens : 0),
  );
  const [bytes, added] = [1 + sum(sizes), sum(shares)];
  const bounds = transcript.bounds?.concat(shares);
  const tokenBound = transcript.tokenBound + added;
  const turnBounds = [...transcript.turnBounds, ...(entries[0]?.role === 'assistant' ? [0] : [])];
  if (turnBounds.length > 0) turnBounds.push((turnBounds.pop() as number) + added);
  const recent = { ...transcript.recent, entries: [...transcript.recent.entries, ...entries] };
  const recentBytes = transcript.recentBytes + bytes;
  const lastRole = entries.at(-1)?.role ?? transcript.lastRole;
  if (recentBytes <= (transcript.segmentBytes ?? LEAST_SEGMENT_BYTES))
    return { ...transcript, recent, recentBytes, lastRole, tokenBound, turnBounds, bounds };

  const text = JSON.stringify(recent);
  const hash = digest(text);
  return {
    recent: { v: 1, previous: hash, entries: [] },
    recentBytes: 0,
    segmentBytes: transcript.segmentBytes,
    known: 0,
    lastRole,
    unsaved: [...transcript.unsaved, { hash, text }],
    tokenBound,
    turnBounds,
    bounds,
  };
}
