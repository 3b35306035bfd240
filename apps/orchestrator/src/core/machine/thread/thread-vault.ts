import type { Memory, VaultRef } from '@belay/messages';
import type { KnownValues, Vault } from '@belay/pii';
import type { Map as PersistentMap, Set as PersistentSet } from 'immutable';

// A thread's placeholders are a chain of blobs, in which each run stores only what it adds.

/** One run's blob, which is erased with that run. */
export interface VaultLink {
  v: 1;
  previous: VaultRef | null;
  vault: Vault;
  /** By party, the placeholders of what each has sent. */
  sent: Record<string, string[]>;
}

/** What a chain adds up to. */
export interface ThreadVault {
  values: KnownValues;
  sent: PersistentMap<string, PersistentSet<string>>;
}

/** JSON leaves a symbol out, so a loaded chain reaches no journal and no message. */
export const LOADED = Symbol('loaded');

export type LoadedMemory = Memory & { [LOADED]?: ThreadVault };
