import type { Memory, ThreadGranted, VaultRef } from '@belay/messages';
import { KnownValues } from '@belay/pii';
import type { Blobs } from '@belay/store';
import { Map as PersistentMap, Set as PersistentSet } from 'immutable';
import { LRUCache } from 'lru-cache';
import {
  LOADED,
  type LoadedMemory,
  type ThreadVault,
  type VaultLink,
} from '../machine/thread/thread-vault.ts';

const EMPTY = { values: KnownValues.NONE, sent: PersistentMap(), characters: 0 } as Sized;
/** In memory they take about eight times as much. */
const CACHED_CHARACTERS = 4_000_000;
/** So that erased values soon leave the memory too. */
const CACHED_MS = 600_000;

type Sized = ThreadVault & { characters: number };

const keyOf = (tenant: string, { runId, hash }: VaultRef): string => `${tenant} ${runId} ${hash}`;

/** Reads threads' chains of placeholders. It keeps the latest of each, so the next run reads one blob. */
export class ThreadVaults {
  private readonly latest = new LRUCache<string, Sized>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ characters }) => Math.min(Math.max(characters, 1), CACHED_CHARACTERS),
    ttl: CACHED_MS,
  });

  constructor(private readonly blobs: Blobs) {}

  /** The chain ends at a run that has been erased. */
  async load(tenant: string, head: VaultRef): Promise<ThreadVault> {
    const newestFirst: VaultLink[] = [];
    let [base, characters] = [EMPTY, 0];
    for (let ref: VaultRef | null = head; ref;) {
      const cached = this.latest.get(keyOf(tenant, ref));
      if (cached) {
        if (ref === head) return cached;
        this.latest.delete(keyOf(tenant, ref));
        base = cached;
        break;
      }
      const [text] = await this.blobs.get([{ tenant, owner: ref.runId, hash: ref.hash }]);
      if (text === undefined) break;
      const link = JSON.parse(text) as VaultLink;
      newestFirst.push(link);
      characters += text.length;
      ref = link.previous;
    }
    let { values, sent } = base;
    for (const link of newestFirst.reverse()) {
      values = values.with(link.vault);
      for (const [party, placeholders] of Object.entries(link.sent))
        sent = sent.update(party, PersistentSet(), (own) => own.union(placeholders));
    }
    const loaded = { values, sent, characters: base.characters + characters };
    this.latest.set(keyOf(tenant, head), loaded);
    return loaded;
  }

  async withLoaded(tenant: string, grant: ThreadGranted): Promise<ThreadGranted> {
    const { vaultRef } = grant.memory;
    if (!vaultRef) return grant;
    const memory: LoadedMemory = { ...grant.memory, [LOADED]: await this.load(tenant, vaultRef) };
    return { ...grant, memory };
  }

  /** With its chain written out in it. */
  async inlined(tenant: string, { vaultRef, ...memory }: Memory): Promise<Memory> {
    if (!vaultRef) return memory;
    const { values, sent } = await this.load(tenant, vaultRef);
    return {
      ...memory,
      vault: values.toJSON(),
      sent: sent.map((placeholders) => [...placeholders]).toObject(),
    };
  }
}
