import { Config } from '@belay/config';
import { deriveId, Durable } from '@belay/durable';
import { BelayError, toPage } from '@belay/messages';
import type {
  Found,
  MemoriesQuery,
  MemoryErasure,
  MemoryRequest,
  MemoryScope,
  Page,
  Recollection,
  Removed,
} from '@belay/messages';
import { digest } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { Embedder, type Payer, vectorOf } from '../embedding/embedder.ts';
import type { Version } from '../corpora/catalog.ts';
import type { Loaded, CorpusIndex } from '../corpora/corpus-index.ts';
import type { Corpus } from '../corpora/corpus.ts';
import { labelOfMemories, Corpora } from '../corpora/corpora.ts';
import { mergerOf, SHARE_TO_SEARCH } from './likeness.ts';
import { ranked, relevanceOf } from './ranking.ts';

const MAX_IN_A_SCOPE = 10_000;
const CANDIDATES = 100;
const USUAL_IMPORTANCE = 0.5;

const textOf = ({ content }: Loaded): string => content.chunks[0]?.text ?? '';

const viewOf = (memory: Loaded): Recollection => ({
  id: memory.id,
  text: textOf(memory),
  importance: memory.content.importance ?? USUAL_IMPORTANCE,
  updatedAt: new Date(memory.at).toISOString(),
});

const missing = (): BelayError =>
  new BelayError('not_found', 'There is no such memory. Recall it, to get its id.');

@Injectable()
export class Memories {
  constructor(
    private readonly durable: Durable,
    private readonly corpora: Corpora,
    private readonly embedder: Embedder,
    private readonly config: Config,
  ) {}

  /** `by` is a tool call. Its repeat writes nothing, so it cannot bring back what was forgotten since. */
  async remember(
    payer: Payer,
    { text, importance, ...scope }: MemoryRequest,
    by?: string,
  ): Promise<Recollection> {
    const corpus = await this.corpora.enrol(payer.tenant, labelOfMemories(scope));
    const vector = await vectorOf(this.embedder, text, payer);
    await corpus.compare(vector);
    const ownId = deriveId('memory', by ?? this.durable.clock.token());
    let id = ownId;
    await corpus.change(async ({ writtenBy, live }) => {
      id = (by && writtenBy.get(by)) || ownId;
      if (by && writtenBy.has(by)) return [];
      const { twin, kept = text } = (await this.twinOf(await corpus.indexed(), text, vector)) ?? {};
      if (!twin && live.size >= MAX_IN_A_SCOPE)
        throw new BelayError(
          'conflict',
          `A scope holds up to ${MAX_IN_A_SCOPE} memories. Forget some.`,
        );
      id = twin?.id ?? ownId;
      const most = Math.max(
        importance ?? (twin ? 0 : USUAL_IMPORTANCE),
        twin?.content.importance ?? 0,
      );
      const hidden = [
        ...new Set([...(payer.hidden ?? []), ...(twin?.content.hidden ?? [])]),
      ].filter((value) => kept.includes(value));
      const content = { chunks: [{ text: kept }], importance: most, hidden };
      // The new text's vector stands for the merged one, since they are so alike.
      return [await corpus.put(id, content, vector, by)];
    });
    return { ...(await this.written(corpus, id)), isMerged: id !== ownId };
  }

  async update(
    payer: Payer,
    id: string,
    { text, importance, ...scope }: MemoryRequest,
    by?: string,
  ): Promise<Recollection> {
    const corpus = this.corpora.open(payer.tenant, labelOfMemories(scope));
    const vector = await vectorOf(this.embedder, text, payer);
    await corpus.compare(vector);
    await corpus.change(async ({ writtenBy, live }) => {
      const before = (await corpus.indexed()).bySerial.get(live.get(id)?.serial ?? 0);
      if (!before || (by && writtenBy.has(by))) return [];
      const content = {
        chunks: [{ text }],
        importance: importance ?? before.content.importance,
        hidden: payer.hidden,
      };
      return [await corpus.put(id, content, vector, by)];
    });
    return this.written(corpus, id);
  }

  /** With `fills`, the weightiest of the others follow those that match. */
  async recall(
    payer: Payer,
    { query, limit, ...scope }: MemoryScope & { query: string; limit: number },
    { fills = false } = {},
  ): Promise<Found<Recollection>> {
    const corpus = this.corpora.open(payer.tenant, labelOfMemories(scope));
    const isEmpty = await corpus.read(({ live }) => live.size === 0);
    const vector = isEmpty ? undefined : await vectorOf(this.embedder, query, payer);
    await corpus.compare(vector);
    return corpus.search(async (index) => {
      const relevance = relevanceOf(
        index.byKeywords(query, CANDIDATES),
        await index.byMeaning(vector, CANDIDATES),
      );
      const among = fills || !query.trim() ? index.bySerial.values() : relevance.keys();
      const items = ranked(among, relevance, this.durable.clock.now()).slice(0, limit).map(viewOf);
      return { items, by: vector ? 'hybrid' : 'keywords' };
    });
  }

  list(
    tenant: string,
    { after = '', limit, ...scope }: MemoriesQuery,
  ): Promise<Page<Recollection>> {
    return this.corpora.open(tenant, labelOfMemories(scope)).search(({ bySerial }) => {
      const later = [...bySerial.values()]
        .filter(({ id }) => id > after)
        .sort((a, b) => (a.id < b.id ? -1 : 1));
      return toPage(later.slice(0, limit + 1).map(viewOf), limit, ({ id }) => id);
    });
  }

  /** Without an id, all of the scope. */
  forget(tenant: string, scope: MemoryScope, id?: string): Promise<Removed> {
    const corpus = this.corpora.open(tenant, labelOfMemories(scope));
    return this.remove(corpus, (memory) => id === undefined || memory.id === id);
  }

  async erase(tenant: string, { user, before }: MemoryErasure): Promise<void> {
    for (const id of await this.corpora.labels.idsOf(tenant, 'user', [digest(user)])) {
      const corpus = this.corpora.open(tenant, { id });
      await this.remove(corpus, ({ at }) => at <= before);
      if (await corpus.read(({ live }) => live.size === 0))
        await this.corpora.dropUser({ tenant, id });
    }
  }

  private async remove(corpus: Corpus, isMeant: (memory: Version) => boolean): Promise<Removed> {
    const changes = await corpus.change(({ live }) =>
      [...live.values()].filter(isMeant).map(({ id }) => ({ type: 'remove', id })),
    );
    await corpus.tidy();
    return { removed: changes.length };
  }

  private async written(corpus: Corpus, id: string): Promise<Recollection> {
    await corpus.tidy();
    const memory = await corpus.search(({ bySerial }) =>
      bySerial.get(corpus.catalog.live.get(id)?.serial ?? 0),
    );
    if (!memory) throw missing();
    return viewOf(memory);
  }

  private async twinOf(index: CorpusIndex, text: string, vector?: Float32Array) {
    const close = (await index.byMeaning(vector, 5)).filter(
      ({ score }) => score >= this.config.knowledge.mergeAbove,
    );
    const same = [...index.bySerial.values()].filter((memory) => textOf(memory) === text);
    const mergedWith = mergerOf(text);
    for (const twin of [
      ...same,
      ...[...index.byKeywords(text, 20, SHARE_TO_SEARCH), ...close].map(({ of }) => of),
    ]) {
      const kept = mergedWith(
        textOf(twin),
        close.some(({ of }) => of === twin),
      );
      if (kept !== undefined) return { twin, kept };
    }
    return undefined;
  }
}
