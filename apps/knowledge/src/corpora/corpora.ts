import { Config, peerLoader, withSecrets } from '@belay/config';
import { Durable, RowStorage } from '@belay/durable';
import { BelayError, type MemoryScope } from '@belay/messages';
import { digest, type Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { QdrantClient } from '@qdrant/js-client-rest';
import { LRUCache } from 'lru-cache';
import { Embedder } from '../embedding/embedder.ts';
import { openBuiltIn } from '../search/built-in-index.ts';
import { openQdrant } from '../search/qdrant-index.ts';
import type { VectorIndex } from '../search/vector-index.ts';
import { type IndexKind, Corpus } from './corpus.ts';

/** Whose a corpus is. */
export type Label = {
  id: string;
  /** In place of the `user` of an emptied corpus, so that a later erasure finds it still. */
  erasedUser?: string;
} & ({ collection: string } | MemoryScope);

export const labelOfCollection = (collection: string): Label => ({
  id: `collection/${collection}`,
  collection,
});

export const labelOfMemories = ({ agent, user }: MemoryScope): Label => ({
  agent,
  user,
  id: `memories/${digest(JSON.stringify([agent, user])).slice(0, 32)}`,
});

function qdrantOf({ knowledge: { qdrant, folder } }: Config): QdrantClient | undefined {
  if (!qdrant) return undefined;
  type Library = typeof import('@qdrant/js-client-rest');
  const { QdrantClient } = peerLoader<Library>(
    'knowledge.qdrant',
    '@qdrant/js-client-rest',
    folder,
  )();
  const { apiKey } = withSecrets(qdrant.apiKeyEnv ? { apiKey: { env: qdrant.apiKeyEnv } } : {});
  return new QdrantClient({
    url: qdrant.url,
    port: null,
    apiKey,
    checkCompatibility: false,
    timeout: 30_000,
  });
}

/** Opens corpora, and keeps those in use. One that has been dropped is rebuilt from the store. */
@Injectable()
export class Corpora {
  readonly labels: RowStorage<Label, 'kind' | 'user'>;
  // Apart, so that many users' small corpora do not push out a large one.
  private readonly collections = new LRUCache<string, Corpus>({ max: 100 });
  private readonly memories = new LRUCache<string, Corpus>({ max: 1000 });
  private readonly qdrant: QdrantClient | undefined;

  constructor(
    private readonly durable: Durable,
    private readonly embedder: Embedder,
    config: Config,
  ) {
    this.qdrant = qdrantOf(config);
    this.labels = new RowStorage<Label, 'kind' | 'user'>(
      durable.store,
      { name: 'shelf_labels', format: 1 },
      {
        indexes: ['kind', 'user'],
        listing: (label) => ({
          position: label.id,
          keys:
            'collection' in label
              ? { kind: 'collection' }
              : { user: label.user ? digest(label.user) : label.erasedUser },
        }),
      },
    );
  }

  get hasQdrant(): boolean {
    return this.qdrant !== undefined;
  }

  open(tenant: string, { id }: Pick<Label, 'id'>): Corpus {
    const cache = id.startsWith('collection/') ? this.collections : this.memories;
    const name = `${tenant}/${id}`;
    const key = { tenant, id };
    const corpus =
      cache.get(name) ??
      new Corpus(this.durable, key, this.embedder.name, (kind, embedder) =>
        this.vectorsOf(key, kind, embedder),
      );
    cache.set(name, corpus);
    return corpus;
  }

  /** Before its first write, so that a crash leaves no corpus unlisted. */
  async enrol(tenant: string, label: Label): Promise<Corpus> {
    const corpus = this.open(tenant, label);
    if (corpus.stored.version > 0 && !('user' in label && label.user)) return corpus;
    const key = { tenant, id: label.id };
    const { version, state } = await this.labels.latest(key);
    if (!state || state.erasedUser)
      await this.labels.put([{ key, version: version + 1, state: label }]);
    return corpus;
  }

  /** Takes the user's name off a corpus. The next memory for that user puts it back. */
  async dropUser(key: Key): Promise<void> {
    const { version, state: label } = await this.labels.latest(key);
    if (!label || !('user' in label) || !label.user) return;
    const state = { ...label, user: undefined, erasedUser: digest(label.user) };
    await this.labels.put([{ key, version: version + 1, state }]);
  }

  private vectorsOf({ tenant, id }: Key, kind: IndexKind, embedder: string): VectorIndex {
    if (kind === 'built-in') return openBuiltIn(tenant);
    if (!this.qdrant)
      throw new BelayError(
        'conflict',
        'Its index is qdrant. Set knowledge.qdrant in belay.yaml, or save it with the built-in index.',
      );
    return openQdrant(this.qdrant, `belay_${digest(`${tenant}/${id}`).slice(0, 32)}`, embedder);
  }
}
