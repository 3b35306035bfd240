import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Config } from '@belay/config';
import { listedFiles } from './agents/files.ts';

const LOOK_EVERY_MS = 200;
/** A pattern that walks a large tree is looked at less often. */
const REST_FOR_WORK = 20;

/** The texts of belay.yaml and of the agent files that it lists. */
export interface Snapshot {
  configFile: string | undefined;
  texts: Map<string | undefined, string | undefined>;
}

function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    // The reload says what is wrong.
    return undefined;
  }
}

export function snapshotOf(configFile: string | undefined): Snapshot {
  const agents = orNothing(() => listedFiles(Config.load(configFile)).files) ?? [];
  const files = configFile ? [configFile, ...agents] : [];
  return {
    configFile,
    texts: new Map(files.map((file) => [file, orNothing(() => readFileSync(file, 'latin1'))])),
  };
}

export function changedFiles(before: Snapshot, after: Snapshot): string[] {
  const files = new Set([...before.texts.keys(), ...after.texts.keys()]);
  return [...files].filter((file) => before.texts.get(file) !== after.texts.get(file)) as string[];
}

/**
 * Gives each new state of the files once it has held still, since an editor saves in steps. It
 * looks rather than listens, which also finds files in new folders and on mounted volumes.
 */
export async function* changesSince(
  given: Snapshot,
  look: () => Snapshot,
  signal: AbortSignal,
): AsyncGenerator<Snapshot> {
  for (let [last, workMs] = [given, 0]; ;) {
    await sleep(Math.max(LOOK_EVERY_MS, REST_FOR_WORK * workMs), undefined, { signal }).catch(
      () => undefined,
    );
    if (signal.aborted) return;
    const start = performance.now();
    const now = look();
    workMs = performance.now() - start;
    const isStill = changedFiles(last, now).length === 0;
    last = now;
    if (isStill && changedFiles(given, now).length > 0) yield (given = now);
  }
}
