import { type Chapter, ownerOfThread, Run } from '@belay/messages';
import type { Store } from '@belay/store';
import type { RunIndex } from '../lists/run-index.ts';
import { partyOf } from '../machine/thread/on-thread.ts';
import type { Runs } from '../runs/runs.ts';
import type { ThreadRow } from './thread-machine.ts';

// The migration of a thread that was stored without an owner. Its row does not say whose it is, but its runs do.

interface Sources {
  store: Store;
  runs: Runs;
  index: RunIndex;
}

async function firstAuthorOf(
  { tenant, id, memory }: ThreadRow,
  store: Store,
): Promise<string | undefined> {
  let first: Chapter | undefined;
  for (let { hash } = memory.history; hash; hash = first.previous) {
    const [text] = await store.blobs.get([{ tenant, owner: ownerOfThread(id), hash }]);
    if (!text) break;
    first = JSON.parse(text) as Chapter;
  }
  return first?.runId;
}

/** The list has no index of threads, so this goes back from the thread's last turn until it finds some. */
async function earliestListed(
  { tenant, id, grantedAt }: ThreadRow,
  index: RunIndex,
): Promise<string | undefined> {
  const to = new Date(grantedAt + 1).toISOString();
  const search = { threadId: id, to, statuses: Run.shape.status.options, limit: 1000 };
  for (let after: string | undefined; ;) {
    const { items, next } = await index.search({ tenant }, { ...search, after });
    if (items.length > 0 || !next) return items.at(-1)?.id;
    after = next;
  }
}

/** Undefined if the thread holds nothing of anybody. */
export async function firstPartyOf(
  thread: ThreadRow,
  { store, runs, index }: Sources,
): Promise<string | undefined> {
  const { tenant, states, line } = thread;
  const id =
    (await firstAuthorOf(thread, store)) ??
    (Object.keys(states).length > 0 ? await earliestListed(thread, index) : undefined) ??
    line[0]?.runId;
  if (id === undefined && Object.keys(states).length === 0) return undefined;
  const run = id === undefined ? undefined : await runs.host.read({ tenant, id });
  return partyOf(thread.id, run?.head.user);
}
