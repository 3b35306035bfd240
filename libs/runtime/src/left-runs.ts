import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ListedRun, Page } from '@belay/messages';

// The runs that earlier programs have left open in a data folder.

/** For the list of runs, which trails them. */
const CATCH_UP_MS = 2000;
const NAMED_RUNS = 10;

export interface Access {
  url: string;
  key: string;
  tenant?: string;
}

const abandonedFileOf = (folder: string): string => join(folder, 'abandoned');

function request({ url, key, tenant }: Access, method: string, path: string): Promise<Response> {
  const headers = { authorization: `Bearer ${key}`, ...(tenant && { 'belay-tenant': tenant }) };
  return fetch(url + path, { method, headers });
}

/** At once, since the program's own listener for Ctrl-C may exit before a cancel has been stored. */
export function abandon(folder: string, id: string, tenant = ''): void {
  appendFileSync(abandonedFileOf(folder), `${id} ${tenant}\n`);
}

/** It waits for their calls to be withdrawn, so it must come before any worker. */
export async function cancelAbandoned(folder: string, access: Access): Promise<void> {
  const file = abandonedFileOf(folder);
  if (!existsSync(file)) return;
  const lines = readFileSync(file, 'utf8').split('\n').filter(Boolean);
  const answers = lines.map(async (line) => {
    const [id = '', tenant] = line.split(' ');
    const path = `/v1/runs/${encodeURIComponent(id)}/cancel?wait=2`;
    const response = await request({ ...access, tenant }, 'POST', path);
    await response.body?.cancel();
    return response.ok || response.status === 404;
  });
  if ((await Promise.all(answers)).every(Boolean)) rmSync(file, { force: true });
}

/** Undefined if there are none. */
export async function describeOpenRuns(
  access: Access,
  isIdle: () => boolean,
): Promise<string | undefined> {
  for (const until = Date.now() + CATCH_UP_MS; !isIdle() && Date.now() < until;) await sleep(10);
  const pages = ['running', 'waiting'].map(async (status) => {
    const response = await request(access, 'GET', `/v1/runs?status=${status}&limit=${NAMED_RUNS}`);
    return (await response.json()) as Partial<Page<ListedRun>>;
  });
  const found = await Promise.all(pages);
  const lines = found.flatMap(({ items = [] }) =>
    items.map(
      ({ id, agent, status, createdAt }) => `  ${id} of ${agent}, ${status}, from ${createdAt}`,
    ),
  );
  if (lines.length === 0) return undefined;
  return [
    'These runs were left open, and are taken up now. "belay runs cancel ID" stops one.',
    ...lines,
    ...(found.some(({ next }) => next) ? ['  and more, which "belay runs list" shows'] : []),
  ].join('\n');
}
