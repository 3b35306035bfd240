import { JournalStorage, Unreadable } from '@belay/durable';
import { isRecordFault, type Key, type Store } from '@belay/store';
import type { RunEvent } from '../machine/events.ts';
import type { RunState } from '../machine/state.ts';
import { lacksThreadVault, withThreadVault } from '../machine/thread/on-thread.ts';
import { storedSizeOf, withResults } from '../runs/stored-results.ts';
import { WaitingRequests } from '../runs/waiting-requests.ts';
import { ThreadVaults } from './thread-vaults.ts';

/** An entry up to this size is read at once, to learn the size of the results that it names. */
const MAX_LOOKED_AT = 2 ** 20;

type Journal = JournalStorage<RunState, RunEvent>;

/** A run's journal only names its thread's placeholders and its large results. This loads them. */
export class RunJournal extends JournalStorage<RunState, RunEvent> {
  readonly vaults: ThreadVaults;
  readonly waiting: WaitingRequests;
  private readonly blobs: Store['blobs'];

  constructor(
    store: Store,
    machine: ConstructorParameters<typeof JournalStorage<RunState, RunEvent>>[1],
  ) {
    super(store, machine);
    this.blobs = store.blobs;
    this.waiting = new WaitingRequests(store);
    this.vaults = new ThreadVaults(store.blobs);
  }

  override async load(...known: Parameters<Journal['load']>): ReturnType<Journal['load']> {
    const found = await super.load(...known);
    for (const [i, stored] of found.entries()) {
      if (!stored || stored instanceof Unreadable) continue;
      const { state: run, version } = stored;
      const ref = run && !run.ending && lacksThreadVault(run) && run.thread?.memory.vaultRef;
      if (!ref) continue;
      found[i] = await this.vaults.load(run.tenant, ref).then(
        (vault) => ({ ...stored, state: withThreadVault(run, vault) }),
        (error: unknown) =>
          isRecordFault(error) ? new Unreadable(error, version) : Promise.reject(error),
      );
    }
    return found;
  }

  override commit(...[changes]: Parameters<Journal['commit']>): ReturnType<Journal['commit']> {
    if (!changes.some(({ state }) => state.client)) return super.commit(changes);
    return this.waiting.around(changes, () => super.commit(changes));
  }

  override async history(key: Key, after: number, limit?: number): ReturnType<Journal['history']> {
    return withResults(this.blobs, key, await super.history(key, after, limit));
  }

  override async next(key: Key, after: number, limit: number): ReturnType<Journal['next']> {
    const stretch = await super.next(key, after, limit);
    if (!stretch || (!stretch.entries && stretch.size > MAX_LOOKED_AT)) return stretch;
    const all = stretch.entries ?? (await super.history(key, after, 1));
    const entries = all.slice(
      0,
      all.findIndex((entry) => storedSizeOf(entry) > 0) + 1 || undefined,
    );
    return {
      size: entries.reduce((sum, entry) => sum + storedSizeOf(entry), stretch.size),
      hasMore: stretch.hasMore || entries.length < all.length,
      open: () => withResults(this.blobs, key, entries),
    };
  }

  /** The whole history, needing nothing else, for a resume, a fork or an export to go on from. */
  async selfContained(key: Key): ReturnType<Journal['history']> {
    const entries = await this.history(key, 0);
    for (const event of entries.flatMap(({ events }) => events))
      if (event.type === 'thread.entered')
        // Past the cache, which may still hold what has been erased.
        event.memory = await new ThreadVaults(this.blobs).inlined(key.tenant, event.memory);
    return entries;
  }
}
