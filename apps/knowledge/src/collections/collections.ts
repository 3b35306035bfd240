import { BelayError, canonicalJson, toPage, validationFailed } from '@belay/messages';
import type {
  CollectedDocument,
  Collection,
  CollectionDefinition,
  DocumentRequest,
  Found,
  ListQuery,
  Page,
  Passage,
  Removed,
} from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { Embedder, type Payer, vectorOf } from '../embedding/embedder.ts';
import type { Catalog, Change, Version } from '../corpora/catalog.ts';
import type { Match } from '../corpora/corpus-index.ts';
import type { Corpus } from '../corpora/corpus.ts';
import { labelOfCollection, Corpora } from '../corpora/corpora.ts';
import { type CollectionMatch, fuse } from './rank-fusion.ts';
import { chunksOf } from './read-document.ts';

const MAX_CHUNKS = 500_000;
const CANDIDATES = 50;

const documentOf = ({ id, chunks, at }: Version): CollectedDocument => ({
  id,
  chunks,
  updatedAt: new Date(at).toISOString(),
});

function definitionIn({ definition }: Catalog, name: string): CollectionDefinition {
  if (definition) return definition;
  throw new BelayError(
    'not_found',
    `There is no collection "${name}". Make it with: belay collections add ${name} FILE`,
  );
}

@Injectable()
export class Collections {
  constructor(
    private readonly corpora: Corpora,
    private readonly embedder: Embedder,
  ) {}

  async save(tenant: string, name: string, definition: CollectionDefinition): Promise<Collection> {
    if (definition.index === 'qdrant' && !this.corpora.hasQdrant)
      throw validationFailed([
        { path: 'index', message: 'Set knowledge.qdrant in belay.yaml first.' },
      ]);
    const corpus = await this.corpora.enrol(tenant, labelOfCollection(name));
    await corpus.change(async ({ definition: before, live }) => {
      if (before?.index === 'qdrant' && definition.index !== 'qdrant' && this.corpora.hasQdrant)
        await corpus.openVectors('qdrant').remove([...live.values()].map(({ serial }) => serial));
      return canonicalJson(before) === canonicalJson(definition)
        ? []
        : [{ type: 'define', definition }];
    });
    return this.get(tenant, name);
  }

  get(tenant: string, name: string): Promise<Collection> {
    const corpus = this.corpusOf(tenant, name);
    return corpus.read((catalog) => {
      const { chunks, unembedded } = catalog;
      const left = [...unembedded.values()].reduce(
        (sum, one) => sum + one.chunks - catalog.embeddedOf(one),
        0,
      );
      return {
        name,
        ...definitionIn(catalog, name),
        documents: catalog.live.size,
        chunks,
        embedder: this.embedder.name,
        embeddedChunks: this.embedder.name === null ? 0 : chunks - left,
        problem: left > 0 ? catalog.problem : undefined,
      };
    });
  }

  async list(tenant: string, { after, limit }: ListQuery): Promise<Page<Collection>> {
    const { items, next } = await this.corpora.labels.search({
      tenant,
      index: 'kind',
      anyOf: ['collection'],
      after,
      limit,
    });
    const found: Collection[] = [];
    for (const label of items) {
      const isThere = await this.corpora.open(tenant, label).read(({ definition }) => definition);
      if (isThere && 'collection' in label) found.push(await this.get(tenant, label.collection));
    }
    return { items: found, next };
  }

  async delete(tenant: string, name: string): Promise<Removed> {
    const corpus = this.corpusOf(tenant, name);
    const removed = await this.remove(tenant, name);
    await corpus.change(({ live }) => [
      ...[...live.keys()].map((id): Change => ({ type: 'remove', id })),
      { type: 'define', definition: null },
    ]);
    return removed;
  }

  /** It is found by keywords at once, and by meaning once the keeper has embedded it. */
  async add(tenant: string, name: string, document: DocumentRequest): Promise<CollectedDocument> {
    const corpus = this.corpusOf(tenant, name);
    const { id } = document;
    const { chunkCharacters } = await corpus.read((catalog) => definitionIn(catalog, name));
    const chunks = await chunksOf(tenant, document, chunkCharacters);
    let stored: Version | undefined;
    const [change] = await corpus.change(async (catalog) => {
      definitionIn(catalog, name);
      stored = catalog.live.get(id);
      const [before] = stored ? await corpus.stored.contentsOf([stored]) : [];
      if (before && canonicalJson(before.chunks) === canonicalJson(chunks)) return [];
      if (catalog.chunks - (stored?.chunks ?? 0) + chunks.length > MAX_CHUNKS)
        throw new BelayError(
          'conflict',
          `A collection holds up to ${MAX_CHUNKS} chunks. Split it.`,
        );
      return [await corpus.put(id, { chunks })];
    });
    return documentOf((change ?? stored) as Version);
  }

  documents(
    tenant: string,
    name: string,
    { after = '', limit }: ListQuery,
  ): Promise<Page<CollectedDocument>> {
    return this.corpusOf(tenant, name).read((catalog) => {
      definitionIn(catalog, name);
      const later = [...catalog.live.values()]
        .filter(({ id }) => id > after)
        .sort((a, b) => (a.id < b.id ? -1 : 1));
      return toPage(later.slice(0, limit + 1).map(documentOf), limit, ({ id }) => id);
    });
  }

  /** Without an id, every document. */
  async remove(tenant: string, name: string, id?: string): Promise<Removed> {
    const corpus = this.corpusOf(tenant, name);
    const changes = await corpus.change((catalog) => {
      definitionIn(catalog, name);
      const ids = id === undefined ? [...catalog.live.keys()] : catalog.live.has(id) ? [id] : [];
      return ids.map((one) => ({ type: 'remove', id: one }));
    });
    await corpus.tidy();
    return { removed: changes.length };
  }

  async search(
    payer: Payer,
    names: string[],
    query: string,
    limit: number,
  ): Promise<Found<Passage>> {
    const corpora = names.map((name) => [name, this.corpusOf(payer.tenant, name)] as const);
    for (const [name, corpus] of corpora)
      await corpus.read((catalog) => definitionIn(catalog, name));
    const vector = await vectorOf(this.embedder, query, payer);
    const [byKeywords, byMeaning]: [CollectionMatch[], CollectionMatch[]] = [[], []];
    for (const [collection, corpus] of corpora) {
      await corpus.compare(vector);
      await corpus.search(async (index) => {
        const named = (match: Match) => ({ ...match, collection });
        byKeywords.push(...index.byKeywords(query, CANDIDATES).map(named));
        byMeaning.push(...(await index.byMeaning(vector, CANDIDATES)).map(named));
      });
    }

    return { items: fuse([byMeaning, byKeywords], limit), by: vector ? 'hybrid' : 'keywords' };
  }

  private corpusOf(tenant: string, name: string): Corpus {
    return this.corpora.open(tenant, labelOfCollection(name));
  }
}
