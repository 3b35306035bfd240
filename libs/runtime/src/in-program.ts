import { existsSync, readFileSync } from 'node:fs';
import {
  addressFileOf,
  dataFileOf,
  type FolderRuntime,
  localAdminKey,
  outliving,
} from '@belay/config';
import { BelayError, type DirectCall, KEY_WITHOUT_URL } from '@belay/messages';
import { abandon, cancelAbandoned, describeOpenRuns } from './left-runs.ts';
import { startEmbedded } from './platforms.ts';

interface FolderOptions {
  data: string;
  config?: string | object;
  savesAgentFiles?: boolean;
  tenant?: string;
  /** Told of the open runs that a start takes up. */
  onNotice?(message: string): void;
}

export interface Reached extends FolderRuntime {
  key: string;
  /** Absent if another process has the folder. */
  call?: DirectCall;
}

export interface ProgramRuntime extends Reached {
  fetch?: typeof fetch;
  /** Has this run cancelled before anything next uses the folder. */
  abandon(runId: string): void;
}

/**
 * The embedded runtime for a user's program, on a free port that the CLI finds in the data folder.
 * If another process has that folder, the program uses its runtime instead.
 */
export async function startOrJoin(options: FolderOptions): Promise<Reached> {
  const { data, config, savesAgentFiles, tenant, onNotice } = options;
  const { key } = localAdminKey(data);
  // Another runtime would not have this program's own config.
  const other = config ? undefined : await addressInUse(data, key);
  if (other) {
    await cancelAbandoned(data, { url: other, key });
    return { url: other, key };
  }

  const hasPast = existsSync(dataFileOf(data));
  const { url, call, bus, stop } = await startEmbedded({
    dataFolder: data,
    configFile: config ?? ['belay.yaml'].find((file) => existsSync(file)),
    port: 0,
    adminKey: key,
    savesAgentFiles,
  });
  const isIdle = (): boolean => bus.isIdle();
  const notice = hasPast && onNotice && (await describeOpenRuns({ url, key, tenant }, isIdle));
  if (notice) onNotice(notice);
  return { url, key, call, isIdle, stop };
}

/** With a `key`, it only joins a runtime that has the folder and knows that key. */
export async function startInProgram(
  options: FolderOptions & { key?: string },
): Promise<ProgramRuntime> {
  const { data, key, tenant } = options;
  const first = key ? await joinWith(data, key) : await startOrJoin(options);
  return {
    ...outliving(data, first, () => startOrJoin(options)),
    abandon: (runId) => abandon(data, runId, tenant),
  };
}

async function joinWith(data: string, key: string): Promise<Reached> {
  const url = await addressInUse(data, key);
  if (url) return { url, key };
  throw new BelayError('validation_failed', KEY_WITHOUT_URL);
}

/** A runtime that was killed leaves its address behind, and another may have the port by now. */
async function addressInUse(data: string, key: string): Promise<string | undefined> {
  if (!existsSync(addressFileOf(data))) return undefined;
  const url = readFileSync(addressFileOf(data), 'utf8').trim();
  const request = {
    method: 'HEAD',
    headers: { authorization: `Bearer ${key}` },
    signal: AbortSignal.timeout(10_000),
  };
  return fetch(`${url}/v1/me`, request).then(
    ({ ok }) => (ok ? url : undefined),
    () => undefined,
  );
}
