import {
  assemblePrompt,
  type ModelCall,
  type TranscriptEntry,
  type TranscriptSegment,
} from '@belay/messages';
import type { BlobRef, Blobs } from '@belay/store';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { partOfHeap } from '../heap.ts';

/** A run that is away for longer sends its transcript again. */
const KEPT_MS = 600_000;

/** Puts a prompt together from its chains, without its files' bytes. What is sealed never changes, so it is cached. */
export class Transcripts {
  private readonly sealed = new LRUCache<string, object>({ maxSize: partOfHeap(16) });
  /** What each run's last call had, so that its next brings only what is new. */
  private readonly recent = new LRUCache<string, TranscriptSegment>({
    maxSize: partOfHeap(8),
    ttl: KEPT_MS,
  });

  constructor(private readonly blobs: Blobs) {}

  /** The call's transcript with the entries that it takes as known, unless this process lacks them. */
  recentOf(
    tenant: string,
    runId: string,
    { transcript, known }: ModelCall,
  ): TranscriptSegment | undefined {
    if (!known) return transcript;
    const kept = this.recent.get(`${tenant} ${runId}`);
    if (kept?.previous !== transcript.previous || kept.entries.length < known) return undefined;
    return { ...transcript, entries: kept.entries.slice(0, known).concat(transcript.entries) };
  }

  keep(tenant: string, runId: string, transcript: TranscriptSegment, bytes: number): void {
    this.recent.set(`${tenant} ${runId}`, transcript, { size: Math.max(1, bytes) });
  }

  forget(tenant: string, runId: string): void {
    this.recent.delete(`${tenant} ${runId}`);
  }

  assemble(tenant: string, runId: string, call: ModelCall): Promise<TranscriptEntry[]> {
    return assemblePrompt((schema, ref) => this.read(schema, { tenant, ...ref }), runId, call);
  }

  private async read<Sealed extends object>(
    schema: z.ZodType<Sealed>,
    ref: BlobRef,
  ): Promise<Sealed> {
    const key = `${ref.tenant} ${ref.owner} ${ref.hash}`;
    const cached = this.sealed.get(key);
    if (cached) return cached as Sealed;
    const [text] = await this.blobs.get([ref]);
    if (text === undefined) throw new Error(`The blob ${ref.hash} is missing.`);
    const sealed = schema.parse(JSON.parse(text));
    this.sealed.set(key, sealed, { size: text.length });
    return sealed;
  }
}
