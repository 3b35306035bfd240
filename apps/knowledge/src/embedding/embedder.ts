import type { Ancestor, HoldRequest, Tally } from '@belay/messages';

/** Whom an embedding is charged to. `spent` grows with each. */
export interface Payer {
  tenant: string;
  agent: string;
  via?: Ancestor[];
  user?: string;
  labels: Record<string, string>;
  run?: { id: string; commandId: string; traceparent: string; teams: HoldRequest['teams'] };
  spent: Tally;
  /** Personal data that the embedder must not get. */
  hidden?: string[];
}

/** Longest first, so that no part of a value is left. */
export const without = (text: string, hidden: string[] = []): string =>
  hidden
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, '***'), text);

export class EmbeddingFailed extends Error {}

export abstract class Embedder {
  /** Null when there is none. Vectors of two names are never compared. */
  abstract readonly name: string | null;

  abstract embed(texts: string[], payer: Payer, patienceMs: number): Promise<Float32Array[]>;
}

const PATIENCE_OF_A_CALLER_MS = 10_000;

/** Undefined if there is no embedder or it fails, since keywords still work. */
export async function vectorOf(
  embedder: Embedder,
  text: string,
  payer: Payer,
): Promise<Float32Array | undefined> {
  if (embedder.name === null || !text.trim()) return undefined;
  try {
    return (await embedder.embed([without(text, payer.hidden)], payer, PATIENCE_OF_A_CALLER_MS))[0];
  } catch (error) {
    if (error instanceof EmbeddingFailed) return undefined;
    throw error;
  }
}

export const packed = ({ buffer, byteOffset, byteLength }: Float32Array): string =>
  Buffer.from(buffer, byteOffset, byteLength).toString('base64');

export const unpacked = (text: string): Float32Array =>
  new Float32Array(Uint8Array.from(Buffer.from(text, 'base64')).buffer);
