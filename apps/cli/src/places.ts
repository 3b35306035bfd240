import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  addressFileOf,
  adminKeyFromEnvironment,
  dataFileOf,
  type FolderRuntime,
  outliving,
} from '@belay/config';
import { KEY_WITHOUT_URL } from '@belay/messages';
import { Failure } from './exit.ts';
import type { Terminal } from './terminal/terminal.ts';

// Where a command finds Belay: at an address, on a data folder, or in its own process.

const ANSWER_WITHIN_MS = 3000;
const CATCH_UP_MS = 2000;
/** How long another process may have the folder without answering, while it starts or stops. */
const HANDOVER_MS = 10_000;
const POLL_MS = 25;

export interface ConnectionOptions {
  url?: string;
  key?: string;
  tenant?: string;
  data: string;
  config?: string;
}

export interface FolderNeeds {
  makesFolder?: boolean;
  savesAgentFiles?: boolean;
}

interface Place extends FolderRuntime {
  key: string | undefined;
  fetch?: typeof fetch;
}

const contentOf = (file: string): string | undefined =>
  existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;

const folderKey = (data: string): string | undefined =>
  adminKeyFromEnvironment() ?? contentOf(join(data, 'admin.key'));

/** The status of its answer, if one comes. */
async function knock(url: string, path: string, key?: string): Promise<number | undefined> {
  const headers = key ? { authorization: `Bearer ${key}` } : undefined;
  const response = await fetch(url + path, {
    headers,
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.status;
}

export async function placeAtUrl(given: string, data: string): Promise<Place> {
  const url = given.replace(/\/+$/, '');
  if (!/^https?:\/\/[^@]+$/.test(url) || !URL.canParse(url))
    throw new Failure(
      'usage',
      '--url, BELAY_URL: give an address such as http://127.0.0.1:7420, with no password in it.',
    );
  const status = await knock(url, '/healthz');
  if (status !== 200) {
    const what = status ? `Something other than Belay answers ${status}` : 'Belay does not answer';
    throw new Failure(
      'unavailable',
      `${what} at ${url}. Check --url or BELAY_URL, and that it is running.`,
    );
  }
  // The folder's key goes to no other server.
  return {
    url,
    key: url === contentOf(addressFileOf(data)) ? folderKey(data) : adminKeyFromEnvironment(),
  };
}

/** A killed runtime leaves its address behind, and another Belay may have that port by now. */
async function runningOn(data: string): Promise<Place | undefined> {
  const url = contentOf(addressFileOf(data));
  const key = folderKey(data);
  return url && (await knock(url, key ? '/v1/me' : '/healthz', key)) === 200
    ? { url, key }
    : undefined;
}

export async function placeOnFolder(
  terminal: Terminal,
  options: ConnectionOptions,
  needs: FolderNeeds,
): Promise<Place> {
  const open = (): Promise<Place> => findOrStart(terminal, options, needs);
  return outliving(options.data, await open(), open);
}

async function findOrStart(
  terminal: Terminal,
  { data, config, key, tenant }: ConnectionOptions,
  { makesFolder, savesAgentFiles }: FolderNeeds,
): Promise<Place> {
  const running = await runningOn(data);
  if (running) return running;
  const hasData = existsSync(dataFileOf(data));
  // A folder with data may know the key, and refuses it otherwise.
  if (!hasData && (key ?? process.env.BELAY_KEY?.trim()))
    throw new Failure('usage', KEY_WITHOUT_URL);
  if (!makesFolder && !hasData)
    throw new Failure(
      'unavailable',
      `No Belay runs on the folder ${data}, and it holds no data. Start one with "belay dev", or name one with --url or --data.`,
    );

  const onNotice = makesFolder ? (message: string) => terminal.note(message) : undefined;
  return terminal.during(`Starting Belay on ${data}`, async () => {
    const { startOrJoin } = await import('@belay/runtime');
    for (const until = Date.now() + HANDOVER_MS; ; await sleep(4 * POLL_MS)) {
      const place = await startOrJoin({ data, config, savesAgentFiles, tenant, onNotice }).catch(
        (error: Error) => {
          if (Date.now() > until || !/Another Belay is using/.test(error.message)) throw error;
          return runningOn(data);
        },
      );
      if (
        place &&
        ('isIdle' in place || Date.now() > until || (await knock(place.url, '/healthz')))
      )
        return place;
    }
  });
}

/** Lists are updated after their runs, and a runtime that ends with this command must do that first. */
export async function catchUp({ isIdle }: Place): Promise<void> {
  if (!isIdle) return;
  const until = Date.now() + CATCH_UP_MS;
  do await sleep(POLL_MS);
  while (!isIdle() && Date.now() < until);
}
