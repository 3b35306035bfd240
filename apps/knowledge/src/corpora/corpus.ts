import type { Durable } from '@belay/durable';
import type { CollectionDefinition } from '@belay/messages';
import type { Key } from '@belay/store';
import PQueue from 'p-queue';
import type { VectorIndex } from '../search/vector-index.ts';
import { Catalog, type Change, type Content } from './catalog.ts';
import { CorpusIndex } from './corpus-index.ts';
import { StoredCorpus } from './stored-corpus.ts';

export type IndexKind = CollectionDefinition['index'];

/** One corpus in this process. Each use first reads what other replicas have written. */
export class Corpus {
  readonly catalog: Catalog;
  readonly stored: StoredCorpus;
  private readonly turns = new PQueue({ concurrency: 1 });
  private index: { of: CorpusIndex; kind: IndexKind } | undefined;

  constructor(
    private readonly durable: Durable,
    key: Key,
    embedder: string | null,
    private readonly vectorsFor: (kind: IndexKind, embedder: string) => VectorIndex,
  ) {
    this.catalog = new Catalog(embedder);
    this.stored = new StoredCorpus(durable, key);
  }

  openVectors(kind: IndexKind): VectorIndex {
    return this.vectorsFor(kind, this.catalog.embedder ?? '');
  }

  /** Has all embedded anew if this vector is of another size than the stored ones. */
  async compare(vector: Float32Array | undefined): Promise<void> {
    const isOther = ({ dimensions }: Catalog): boolean =>
      Boolean(vector && dimensions && dimensions !== vector.length);
    if (vector && this.stored.version === 0) await this.read(() => undefined);
    if (isOther(this.catalog))
      await this.change((catalog) => (isOther(catalog) ? [{ type: 'outdated' }] : []));
  }

  read<Result>(look: (catalog: Catalog) => Result | Promise<Result>): Promise<Result> {
    return this.turns.add(async () => (await this.readOn(), look(this.catalog)));
  }

  search<Result>(look: (index: CorpusIndex) => Result | Promise<Result>): Promise<Result> {
    return this.read(async () => look(await this.indexed()));
  }

  /** `decide` is asked again if another replica writes first. It may call `indexed` and `put`. */
  change(decide: (catalog: Catalog) => Change[] | Promise<Change[]>): Promise<Change[]> {
    return this.turns.add(async () => {
      for (;;) {
        await this.readOn();
        const changes = await decide(this.catalog);
        if (changes.length === 0) return changes;
        if (await this.stored.append(changes)) return (await this.readOn(), changes);
        await this.stored.removeBlobs(changes.filter((change) => change.type === 'put'));
      }
    });
  }

  /** Stores a new version, and gives the change that makes it count. */
  async put(id: string, content: Content, vector?: Float32Array, by?: string): Promise<Change> {
    const { clock } = this.durable;
    const version = { id, blob: clock.token(), chunks: content.chunks.length, at: clock.now() };
    const embedder = (vector && this.catalog.embedder) ?? undefined;
    await Promise.all([
      this.stored.putContent(version, content),
      vector && embedder && this.stored.putVectors(version, embedder, [vector]),
    ]);
    return { type: 'put', ...version, embedder, by, dimensions: vector?.length };
  }

  /** Removes from the store what has been replaced or removed. */
  async tidy(): Promise<void> {
    const garbage = await this.read((catalog) => [...catalog.garbage.values()]);
    if (garbage.length === 0) return;
    const serials = garbage.map(({ serial }) => serial);
    await this.stored.removeBlobs(garbage);
    if (this.catalog.definition?.index === 'qdrant')
      await this.openVectors('qdrant').remove(serials);
    await this.change(() => [{ type: 'tidied', serials }]);
  }

  /** Only within a turn. */
  async indexed(): Promise<CorpusIndex> {
    const kind = this.catalog.definition?.index ?? 'built-in';
    const { embedder, live } = this.catalog;
    if (this.index?.kind !== kind || this.index.of.embedder !== embedder)
      this.index = {
        of: new CorpusIndex(this.stored, live, embedder, this.openVectors(kind)),
        kind,
      };
    await this.index.of.catchUp();
    return this.index.of;
  }

  private async readOn(): Promise<void> {
    const isFirst = this.stored.version === 0;
    await this.stored.readOn((change) => {
      this.catalog.apply(change);
      if ('id' in change) this.index?.of.stale.add(change.id);
    });
    // The embedder may be another than when the corpus was last written.
    if (isFirst && this.catalog.unembedded.size > 0)
      await this.stored.setAlarm(this.stored.version, this.durable.clock.now());
  }
}
