import type { CollectionDefinition, Format } from '@belay/messages';

// A corpus is one collection, or the memories of one scope. Its journal orders its changes and holds
// no text. That lies in blobs, which can be removed.

/** The stored names say shelf, here and for labels and blobs. To change one takes a migration. */
export const CORPORA: Format = { name: 'shelves', format: 1 };

export interface Chunk {
  text: string;
  page?: number;
  heading?: string;
}

export interface Content {
  chunks: Chunk[];
  importance?: number;
  /** What the embedder must not get of a memory. */
  hidden?: string[];
}

/** One version of a document or a memory. */
export interface Version {
  id: string;
  /** Its place among the corpus's changes. */
  serial: number;
  /** Names its blobs. */
  blob: string;
  chunks: number;
  at: number;
  /** The one whose vectors are stored. */
  embedder?: string;
  /** How far a long one has come. */
  partial?: { embedder: string; chunks: number };
}

export type Change =
  | ({ type: 'put'; by?: string; dimensions?: number } & Omit<Version, 'serial'>)
  | { type: 'remove'; id: string }
  | {
      type: 'embedded';
      id: string;
      serial: number;
      embedder: string;
      chunks: number;
      dimensions: number;
    }
  /** The embedder gives vectors of another size, under the same name. */
  | { type: 'outdated' }
  | { type: 'define'; definition: CollectionDefinition | null }
  /** One replica at a time embeds. */
  | { type: 'lease'; owner: string; until: number }
  | { type: 'failed'; id: string; problem: string; until: number }
  | { type: 'tidied'; serials: number[] };

/** What the journal adds up to. */
export class Catalog {
  definition: CollectionDefinition | null = null;
  readonly live = new Map<string, Version>();
  /** Versions that are replaced or removed, and whose blobs may still be there. */
  readonly garbage = new Map<number, Version>();
  /** Those of the live ones that lack the present embedder's vectors. */
  readonly unembedded = new Map<string, Version>();
  /** The memory that each tool call wrote, so that its repeat writes nothing. */
  readonly writtenBy = new Map<string, string>();
  lease = { owner: '', until: 0 };
  chunks = 0;
  failures = 0;
  problem: string | undefined;
  dimensions: number | undefined;
  private generation = 0;
  private serial = 0;

  constructor(private readonly embedderName: string | null) {}

  get embedder(): string | null {
    return this.embedderName && `${this.embedderName}#${this.generation}`;
  }

  apply(change: Change): void {
    this.evolve(change);
    if ('dimensions' in change && change.embedder === this.embedder)
      this.dimensions = change.dimensions;
    // One that has failed goes to the end, so that it holds up no other.
    if (change.type === 'failed') this.unembedded.delete(change.id);
    const ids = change.type === 'outdated' ? this.live.keys() : 'id' in change ? [change.id] : [];
    for (const id of this.embedder === null ? [] : ids) {
      const version = this.live.get(id);
      if (version && version.embedder !== this.embedder) this.unembedded.set(id, version);
      else this.unembedded.delete(id);
    }
  }

  embeddedOf({ embedder, chunks, partial }: Version): number {
    if (embedder === this.embedder) return chunks;
    return partial?.embedder === this.embedder ? partial.chunks : 0;
  }

  private evolve(change: Change): void {
    this.serial++;
    const before = 'id' in change ? this.live.get(change.id) : undefined;
    switch (change.type) {
      case 'put': {
        const { type, by, dimensions, ...version } = change;
        if (before) this.garbage.set(before.serial, before);
        this.chunks += version.chunks - (before?.chunks ?? 0);
        if (by) this.writtenBy.set(by, version.id);
        return void this.live.set(version.id, { ...version, serial: this.serial });
      }
      case 'remove':
        if (before) this.garbage.set(before.serial, before);
        this.chunks -= before?.chunks ?? 0;
        return void this.live.delete(change.id);
      case 'embedded': {
        [this.failures, this.problem] = [0, undefined];
        const { id, serial, embedder, chunks } = change;
        if (before?.serial !== serial) return;
        const progress = chunks < before.chunks ? { partial: { embedder, chunks } } : { embedder };
        return void this.live.set(id, { ...before, ...progress });
      }
      case 'outdated':
        this.dimensions = undefined;
        return void this.generation++;
      case 'define':
        this.definition = change.definition;
        return;
      case 'lease':
        this.lease = change;
        return;
      case 'failed':
        [this.problem, this.lease] = [change.problem, { owner: '', until: change.until }];
        this.failures++;
        return;
      case 'tidied':
        for (const serial of change.serials) this.garbage.delete(serial);
    }
  }
}
