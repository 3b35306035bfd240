import { type Durable, readStored } from '@belay/durable';
import type { BlobRef, Journal, Key } from '@belay/store';
import { digest } from '@belay/store';
import { packed, unpacked } from '../embedding/embedder.ts';
import { type Change, type Content, CORPORA, type Version } from './catalog.ts';

const ENTRIES_IN_A_READ = 1000;
/** So many are embedded in one call, and stored in one blob. */
export const CHUNKS_IN_A_BATCH = 32;

type Named = Pick<Version, 'blob'>;

/** A corpus's journal and blobs. */
export class StoredCorpus {
  /** Of the journal, as far as it has been read. */
  version = 0;
  private readonly journal: Journal;

  constructor(
    private readonly durable: Durable,
    readonly key: Key,
  ) {
    this.journal = durable.store.journal(CORPORA.name);
  }

  async readOn(apply: (change: Change) => void): Promise<void> {
    for (let count = ENTRIES_IN_A_READ; count === ENTRIES_IN_A_READ;) {
      const [entries = []] = await this.journal.read([
        { ...this.key, after: this.version, limit: count },
      ]);
      for (const { version, body } of entries) {
        readStored<{ changes: Change[] }>(CORPORA, body).changes.forEach(apply);
        this.version = version;
      }
      count = entries.length;
    }
  }

  /** False if another replica wrote first. Its alarm has a keeper look at the corpus. */
  async append(changes: Change[]): Promise<boolean> {
    const body = JSON.stringify({ v: CORPORA.format, changes });
    const entry = { ...this.key, version: this.version + 1, body, dueAt: this.durable.clock.now() };
    return (await this.journal.append([entry]))[0] === true;
  }

  setAlarm(version: number, dueAt: number | null): Promise<void> {
    return this.journal.reschedule([{ ...this.key, version, dueAt }]);
  }

  putContent(named: Named, content: Content): Promise<void> {
    return this.put(this.refOf(named), content);
  }

  putVectors(named: Named, embedder: string, vectors: Float32Array[], from = 0): Promise<void> {
    return this.put(this.refOf(named, `${embedder} ${from}`), { vectors: vectors.map(packed) });
  }

  /** Undefined for one that has just been removed. */
  contentsOf(versions: Version[]): Promise<(Content | undefined)[]> {
    return this.get<Content>(versions.map((version) => this.refOf(version)));
  }

  vectorsOf(versions: Version[], embedder: string): Promise<Float32Array[][]> {
    const ofOne = async (version: Version): Promise<Float32Array[]> => {
      const refs = Array.from(
        { length: Math.ceil(version.chunks / CHUNKS_IN_A_BATCH) },
        (_none, i) => this.refOf(version, `${embedder} ${i * CHUNKS_IN_A_BATCH}`),
      );
      return (await this.get<{ vectors: string[] }>(refs)).flatMap(
        (batch) => batch?.vectors.map(unpacked) ?? [],
      );
    };
    return Promise.all(versions.map(ofOne));
  }

  removeBlobs(versions: Named[]): Promise<void> {
    return this.durable.store.blobs.remove(
      versions.map((one) => ({ ...this.refOf(one), hash: undefined })),
    );
  }

  private refOf({ blob }: Named, batch?: string): BlobRef {
    const hash = batch === undefined ? 'content' : digest(batch);
    return { tenant: this.key.tenant, owner: `shelf/${blob}`, hash };
  }

  private put(ref: BlobRef, value: object): Promise<void> {
    return this.durable.store.blobs.put([
      { ...ref, text: JSON.stringify({ v: CORPORA.format, ...value }) },
    ]);
  }

  private async get<Value extends object>(refs: BlobRef[]): Promise<(Value | undefined)[]> {
    const texts = await this.durable.store.blobs.get(refs);
    return texts.map((text) => (text === undefined ? undefined : readStored<Value>(CORPORA, text)));
  }
}
