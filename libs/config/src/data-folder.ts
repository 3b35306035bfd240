import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// How the processes of one laptop share a data folder.

/** `belay dev` lets go of its folder for a moment when it reloads. */
const RELOAD_MS = 1000;

export const dataFileOf = (folder: string): string => join(folder, 'belay.db');

/** Holds the address of the runtime that has this folder, while one has. */
export const addressFileOf = (folder: string): string => join(folder, 'url');

export interface FolderRuntime {
  url: string;
  /** Whether no service has a message left to handle. Absent if another process has the folder. */
  isIdle?(): boolean;
  stop?(): Promise<void>;
}

/**
 * Lets a process outlive the one whose runtime it uses. After a request that gets no answer, its `fetch`
 * goes to whatever `reopen` finds or starts on the folder.
 */
export function outliving<Runtime extends FolderRuntime>(
  folder: string,
  first: Runtime,
  reopen: () => Promise<FolderRuntime>,
): Runtime & { fetch?: typeof fetch } {
  // A local cluster keeps its data elsewhere, so a runtime on its folder would have none of its rules.
  if (first.isIdle || !existsSync(dataFileOf(folder))) return first;
  let current: FolderRuntime = first;
  let moving: Promise<unknown> | undefined;
  let isStopped = false;

  async function move(): Promise<void> {
    await sleep(RELOAD_MS);
    // Another process may be taking the folder, and the next request will find it.
    if (!isStopped) current = await reopen().catch(() => current);
  }
  return {
    ...first,
    async fetch(address, request) {
      const used = current;
      return fetch(used.url + String(address).slice(first.url.length), request).catch(
        (error: unknown) => {
          if (used === current && !used.isIdle && !request?.signal?.aborted)
            moving ??= move().finally(() => (moving = undefined));
          throw error;
        },
      );
    },
    async stop() {
      isStopped = true;
      await moving;
      await current.stop?.();
    },
  };
}
