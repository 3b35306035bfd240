import PQueue from 'p-queue';
import { Keywords } from '../search/keywords.ts';
import { inSlices } from '../search/slices.ts';
import { keyOf, type VectorIndex } from '../search/vector-index.ts';
import type { Chunk, Content, Version } from './catalog.ts';
import type { StoredCorpus } from './stored-corpus.ts';

const DOCUMENTS_IN_A_READ = 100;
const MAX_AWAITED = 5000;

const chunksIn = (versions: Version[], embedder: string): number =>
  versions.reduce((sum, one) => sum + (one.embedder === embedder ? one.chunks : 0), 0);

export type Loaded = Version & { content: Content };

export interface Match {
  of: Loaded;
  chunk: number;
  score: number;
}

/** A heading tells what its section is about. */
export const searchedTextOf = ({ heading, text }: Chunk): string =>
  heading ? `${heading}\n${text}` : text;

/** A corpus's texts and vectors, as this process searches them. */
export class CorpusIndex {
  readonly bySerial = new Map<number, Loaded>();
  private readonly byId = new Map<string, Loaded>();
  private readonly keywords = new Keywords();
  private readonly withVectors = new Set<number>();
  private readonly loads = new PQueue({ concurrency: 1 });
  /** The ids that it has yet to catch up on: they have changed, or their vectors could not be loaded. */
  readonly stale: Set<string>;

  constructor(
    private readonly stored: StoredCorpus,
    private readonly live: ReadonlyMap<string, Version>,
    readonly embedder: string | null,
    readonly vectors: VectorIndex,
  ) {
    this.stale = new Set(live.keys());
  }

  async catchUp(): Promise<void> {
    if (this.stale.size === 0) return;
    const ids = [...this.stale];
    const changed = ids.flatMap((id) => this.live.get(id) ?? []);
    const gone = ids
      .flatMap((id) => this.byId.get(id) ?? [])
      .filter(({ id, serial }) => this.live.get(id)?.serial !== serial);
    for (const loaded of gone) {
      this.byId.delete(loaded.id);
      this.bySerial.delete(loaded.serial);
      await this.eachChunk(loaded, (key, text) => this.keywords.remove(key, text));
    }
    // The keeper tidies a shared index, once for all replicas.
    if (!this.vectors.isShared) await this.vectors.remove(gone.map(({ serial }) => serial));
    for (const { serial } of gone) this.withVectors.delete(serial);
    await this.load(changed.filter(({ serial }) => !this.bySerial.has(serial)));
    for (const id of ids) this.stale.delete(id);
    const { embedder } = this;
    const wasBusy = this.loads.pending > 0;
    if (embedder === null) return;
    const missing = changed.filter(
      (one) => one.embedder === embedder && !this.withVectors.has(one.serial),
    );
    for (const { serial } of missing) this.withVectors.add(serial);
    const loaded = this.loads.add(() => this.loadVectors(missing, embedder));
    // A large graph takes minutes to build, and keywords can answer meanwhile.
    if (wasBusy || chunksIn(missing, embedder) > MAX_AWAITED) loaded.catch(() => undefined);
    else await loaded;
  }

  byKeywords(query: string, limit: number, share?: number): Match[] {
    return this.keywords.search(query, limit, share).flatMap((hit) => this.matchOf(hit));
  }

  async byMeaning(vector: Float32Array | undefined, limit: number): Promise<Match[]> {
    return vector
      ? (await this.vectors.search(vector, limit)).flatMap((hit) => this.matchOf(hit))
      : [];
  }

  private matchOf({ key, score }: { key: string; score: number }): Match[] {
    const [serial = 0, chunk = 0] = key.split(':').map(Number);
    const of = this.bySerial.get(serial);
    return of ? [{ of, chunk, score }] : [];
  }

  private async load(missing: Version[]): Promise<void> {
    while (missing.length > 0) {
      const some = missing.splice(-DOCUMENTS_IN_A_READ);
      for (const [i, content] of (await this.stored.contentsOf(some)).entries()) {
        if (!content) continue;
        const loaded = { ...(some[i] as Version), content };
        this.byId.set(loaded.id, loaded);
        this.bySerial.set(loaded.serial, loaded);
        await this.eachChunk(loaded, (key, text) => this.keywords.add(key, text));
      }
    }
  }

  private async loadVectors(missing: Version[], embedder: string): Promise<void> {
    try {
      if (missing.length > 0 && this.vectors.isShared) {
        const wanted = chunksIn([...this.live.values()], embedder);
        if ((await this.vectors.count()) === wanted) return;
      }
      for (; missing.length > 0; missing.splice(-DOCUMENTS_IN_A_READ)) {
        const some = missing
          .slice(-DOCUMENTS_IN_A_READ)
          .filter(({ serial }) => this.bySerial.has(serial));
        const found = await this.stored.vectorsOf(some, embedder);
        await this.vectors.add(
          found.map((vectors, i) => ({ serial: (some[i] as Version).serial, vectors })),
        );
      }
    } catch (error) {
      for (const { id, serial } of missing) {
        this.withVectors.delete(serial);
        this.stale.add(id);
      }
      throw error;
    }
  }

  private eachChunk(
    { serial, content }: Loaded,
    work: (key: string, text: string) => void,
  ): Promise<void> {
    return inSlices(this.stored.key.tenant, content.chunks.entries(), ([i, chunk]) =>
      work(keyOf(serial, i), searchedTextOf(chunk)),
    );
  }
}
