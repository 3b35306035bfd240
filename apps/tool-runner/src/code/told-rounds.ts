import type { Rounds } from '@belay/messages';
import type { BlobRef, Blobs } from '@belay/store';
import { LRUCache } from 'lru-cache';

/** Puts the rounds of a model's code, or of a workflow's body, together from their chain. What is sealed is cached. */
export class ToldRounds {
  private readonly sealed = new LRUCache<string, Rounds<unknown>>({ maxSize: 32 * 2 ** 20 });

  constructor(private readonly blobs: Pick<Blobs, 'get'>) {}

  /** The last `count` of them. */
  async assemble<Round>(
    tenant: string,
    runId: string,
    recent: Omit<Rounds<Round>, 'v'>,
    count = Infinity,
  ): Promise<Round[]> {
    const newestFirst = [recent.rounds];
    let found = recent.rounds.length;
    for (let hash = recent.previous; hash !== null && found < count;) {
      const segment = (await this.read({ tenant, owner: runId, hash })) as Rounds<Round>;
      newestFirst.push(segment.rounds);
      found += segment.rounds.length;
      hash = segment.previous;
    }
    return newestFirst
      .reverse()
      .flat()
      .slice(Math.max(0, found - count));
  }

  private async read(ref: BlobRef): Promise<Rounds<unknown>> {
    const key = `${ref.tenant} ${ref.owner} ${ref.hash}`;
    const cached = this.sealed.get(key);
    if (cached) return cached;
    const [text] = await this.blobs.get([ref]);
    if (text === undefined) throw new Error(`The blob ${ref.hash} is missing.`);
    const segment = JSON.parse(text) as Rounds<unknown>;
    this.sealed.set(key, segment, { size: text.length });
    return segment;
  }
}
