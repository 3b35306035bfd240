import { type TranscriptEntry, TranscriptSegment } from '@belay/messages';
import type { Blobs } from '@belay/store';
import { LRUCache } from 'lru-cache';

/** Puts a transcript together from its chain. Sealed segments never change, so they are cached. */
export class Transcripts {
  private readonly segments = new LRUCache<string, TranscriptSegment>({ maxSize: 128 * 2 ** 20 });

  constructor(private readonly blobs: Blobs) {}

  async assemble(
    tenant: string,
    runId: string,
    recent: TranscriptSegment,
  ): Promise<TranscriptEntry[]> {
    const newestFirst = [recent.entries];
    for (let hash = recent.previous; hash !== null;) {
      const segment = await this.segment(tenant, runId, hash);
      newestFirst.push(segment.entries);
      hash = segment.previous;
    }
    return newestFirst.reverse().flat();
  }

  private async segment(tenant: string, owner: string, hash: string): Promise<TranscriptSegment> {
    const key = `${tenant}/${owner}/${hash}`;
    const cached = this.segments.get(key);
    if (cached) return cached;
    const [text] = await this.blobs.get([{ tenant, owner, hash }]);
    if (text === undefined) throw new Error(`The segment ${hash} is missing.`);
    const segment = TranscriptSegment.parse(JSON.parse(text));
    this.segments.set(key, segment, { size: text.length });
    return segment;
  }
}
