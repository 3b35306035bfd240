import { Durable } from '@belay/durable';
import { EMPTY_TALLY } from '@belay/messages';
import type { Key } from '@belay/store';
import { FairQueue } from '@belay/work';
import { Injectable } from '@nestjs/common';
import { Embedder, EmbeddingFailed, type Payer, without } from '../embedding/embedder.ts';
import { type Change, type Content, CORPORA, type Version } from './catalog.ts';
import { searchedTextOf } from './corpus-index.ts';
import type { Corpus } from './corpus.ts';
import { CHUNKS_IN_A_BATCH } from './stored-corpus.ts';
import { type Label, Corpora } from './corpora.ts';

const TENDED = { capacity: 4, share: 3 };
const PATIENCE_MS = 60_000;
/** It is renewed while a call is out. */
const LEASE_MS = 15_000;
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 600_000;

export function payerOf(tenant: string, label: Label): Payer {
  const whose = 'collection' in label ? { agent: `collection:${label.collection}` } : label;
  return { tenant, ...whose, labels: {}, spent: EMPTY_TALLY };
}

/** Does what a corpus's alarm asks for: removes old blobs, and embeds what has no vectors. */
@Injectable()
export class Keeper {
  private readonly turns = new FairQueue(TENDED);
  /** With those that wait for their turn. */
  private readonly tended = new Set<string>();
  private readonly inHand = new Map<Corpus, { blobs: string; contents: (Content | undefined)[] }>();
  private readonly owner: string;

  constructor(
    private readonly durable: Durable,
    private readonly corpora: Corpora,
    private readonly embedder: Embedder,
  ) {
    this.owner = durable.clock.token();
    const journal = durable.store.journal(CORPORA.name);
    durable.every(1000, 'tending corpora', async () => {
      const due = await journal.due(durable.clock.now(), 1000);
      for (const key of due) void this.tendInTurn(key);
    });
  }

  private async tendInTurn(key: Key): Promise<void> {
    const name = `${key.tenant}/${key.id}`;
    if (this.tended.has(name)) return;
    this.tended.add(name);
    await this.turns.run(key.tenant, () => this.tendOnce(key));
    this.tended.delete(name);
  }

  private async tendOnce(key: Key): Promise<void> {
    if (this.durable.isStopped()) return;
    const corpus = this.corpora.open(key.tenant, key);
    try {
      await this.tend(corpus);
    } catch (err) {
      if (this.durable.isStopped()) return;
      this.durable.log.warn({ err, tenant: key.tenant }, 'tending a corpus failed');
      const later = this.durable.clock.now() + LEASE_MS;
      await corpus.stored.setAlarm(corpus.stored.version, later).catch(() => undefined);
    } finally {
      this.inHand.delete(corpus);
    }
  }

  private async tend(corpus: Corpus): Promise<void> {
    // Corpora take turns, so a large one holds up no other for long.
    const yieldAt = performance.now() + LEASE_MS;
    await corpus.tidy();
    while (performance.now() < yieldAt && (await this.lease(corpus))) await this.embedSome(corpus);
    await corpus.read(({ lease, garbage }) => {
      const now = this.durable.clock.now();
      const embedsAt = lease.owner === this.owner ? now : Math.max(now, lease.until);
      const dueAt = garbage.size > 0 ? now : corpus.catalog.unembedded.size > 0 ? embedsAt : null;
      return corpus.stored.setAlarm(corpus.stored.version, dueAt);
    });
  }

  private async lease(corpus: Corpus): Promise<boolean> {
    const { owner, durable } = this;
    let isMine = false;
    await corpus.change(({ lease }) => {
      const now = durable.clock.now();
      isMine =
        !durable.isStopped() &&
        corpus.catalog.unembedded.size > 0 &&
        (lease.owner === owner || lease.until <= now);
      const isFresh = lease.until - now > (LEASE_MS * 2) / 3;
      return isMine && !isFresh ? [{ type: 'lease', owner, until: now + LEASE_MS }] : [];
    });
    return isMine;
  }

  private async embedSome(corpus: Corpus): Promise<void> {
    const some: Version[] = [];
    let count = 0;
    for (const version of corpus.catalog.unembedded.values()) {
      // After a failure each goes alone, in case it was the cause.
      const isFull = (count += version.chunks) > CHUNKS_IN_A_BATCH || corpus.catalog.failures > 0;
      if (isFull && some.length > 0) break;
      some.push(version);
    }
    const [first] = some;
    if (!first) return;
    const renewal = setInterval(
      () => void this.lease(corpus).catch(() => undefined),
      LEASE_MS / 3,
    ).unref();
    try {
      const changes = await this.embed(corpus, some);
      await corpus.change(() => changes);
      // Vectors may have been stored for a version that was tidied meanwhile.
      await corpus.stored.removeBlobs(
        some.filter(({ id, serial }) => corpus.catalog.live.get(id)?.serial !== serial),
      );
    } catch (error) {
      if (!(error instanceof EmbeddingFailed)) throw error;
      await corpus.change(({ failures }) => {
        const until =
          this.durable.clock.now() + Math.min(FIRST_PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS);
        return [
          {
            type: 'failed',
            id: first.id,
            problem: `${some.length === 1 ? `${first.id}: ` : ''}${error.message.slice(0, 500)}`,
            until,
          },
        ];
      });
    } finally {
      clearInterval(renewal);
    }
  }

  /** Several short versions, or the next batch of a long one. */
  private async embed(corpus: Corpus, versions: Version[]): Promise<Change[]> {
    const { stored, catalog } = corpus;
    const [label] = await this.corpora.labels.get([stored.key]);
    const contents = await this.contentsOf(corpus, versions);
    const batches = versions.map((version, i) => {
      const from = catalog.embeddedOf(version);
      return {
        version,
        from,
        texts:
          contents[i]?.chunks
            .slice(from, from + CHUNKS_IN_A_BATCH)
            .map((chunk) => without(searchedTextOf(chunk), contents[i]?.hidden)) ?? [],
      };
    });
    const texts = batches.flatMap((batch) => batch.texts);
    const vectors =
      texts.length > 0
        ? await this.embedder.embed(texts, payerOf(stored.key.tenant, label as Label), PATIENCE_MS)
        : [];
    const embedder = String(catalog.embedder);
    const dimensions = vectors[0]?.length ?? catalog.dimensions ?? 0;
    await corpus.compare(vectors[0]);
    return Promise.all(
      batches.map(async ({ version, from, texts: { length } }): Promise<Change> => {
        await stored.putVectors(version, embedder, vectors.splice(0, length), from);
        const chunks = Math.min(version.chunks, from + CHUNKS_IN_A_BATCH);
        return {
          type: 'embedded',
          id: version.id,
          serial: version.serial,
          embedder,
          chunks,
          dimensions,
        };
      }),
    );
  }

  /** A long one is read once for all its batches. */
  private async contentsOf(corpus: Corpus, versions: Version[]): Promise<(Content | undefined)[]> {
    const blobs = versions.map(({ blob }) => blob).join();
    const last = this.inHand.get(corpus);
    const contents =
      last?.blobs === blobs ? last.contents : await corpus.stored.contentsOf(versions);
    this.inHand.set(corpus, { blobs, contents });
    return contents;
  }
}
