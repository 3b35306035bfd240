import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { ConfigError } from '@belay/config';
import { messageOf, upgraded } from '@belay/messages';
import type { Item } from '@belay/store';
import { z } from 'zod';

// Gzipped JSON lines: a head, an item on each line, and a count.

const FORMAT = { name: 'The backup', format: 1 };

/** It becomes the name of a table or a column. */
const Name = z.string().regex(/^[a-z][a-zA-Z0-9_]{0,63}$/);
const Entry = z.object({
  tenant: z.string(),
  id: z.string(),
  version: z.int().positive(),
  body: z.string(),
  dueAt: z.number().nullable(),
});
const Listing = z.object({ position: z.string(), keys: z.record(Name, z.string()) });
const Blob = z.object({
  tenant: z.string(),
  owner: z.string(),
  hash: z.string(),
  text: z.string(),
});

const Head = z.looseObject({ belay: z.literal('backup'), v: z.int(), at: z.string() });
const Line = z.union([
  z.object({ journal: Name, entry: Entry }),
  z.object({ table: Name, row: Entry.extend({ listing: Listing }) }),
  z.object({ blob: Blob }),
  z.object({ items: z.int() }),
]);

export interface BackupSummary {
  /** When it was begun. */
  at: string;
  items: number;
}

/** The file appears whole or not at all, and only its owner may read it. */
export async function writeBackup(
  path: string,
  items: AsyncIterable<Item>,
): Promise<BackupSummary> {
  const summary = { at: new Date().toISOString(), items: 0 };
  async function* lines(): AsyncGenerator<string> {
    yield `${JSON.stringify({ belay: 'backup', v: FORMAT.format, at: summary.at })}\n`;
    for await (const item of items) {
      summary.items++;
      yield `${JSON.stringify(item)}\n`;
    }
    yield `${JSON.stringify({ items: summary.items })}\n`;
  }
  const partial = `${path}.partial`;
  try {
    await pipeline(lines, createGzip(), createWriteStream(partial, { mode: 0o600, flush: true }));
    await rename(partial, path);
    return summary;
  } finally {
    await rm(partial, { force: true });
  }
}

/** Not by readline, which also breaks a line at U+2028, inside a JSON string. */
async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let open = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = open + lines[0];
    open = lines.pop() ?? '';
    yield* lines;
  }
  if (open) yield open;
}

/** Gives each item, and throws at the latest at the end if the file is not whole. */
export async function* readBackup(path: string): AsyncGenerator<Item, BackupSummary> {
  let at: string | undefined;
  let items = 0;
  let summary: BackupSummary | undefined;
  const input = createGunzip();
  // Its failure reaches the reader through `input`.
  pipeline(createReadStream(path), input).catch(() => undefined);
  try {
    for await (const text of linesOf(input.setEncoding('utf8'))) {
      if (at === undefined) {
        at = upgraded<BackupSummary>(FORMAT, Head.parse(JSON.parse(text))).at;
        continue;
      }
      const line = Line.parse(JSON.parse(text));
      if ('items' in line) summary = { at, items: line.items };
      else yield (items++, line);
    }
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'A line has an unknown form.' : messageOf(error);
    throw new ConfigError(`${path} cannot be read as a file of belay backup. ${cause}`);
  } finally {
    input.destroy();
  }
  if (summary?.items === items) return summary;
  throw new ConfigError(`${path} is not whole: lines are missing. Use another backup.`);
}

export async function checkBackup(path: string): Promise<BackupSummary> {
  const items = readBackup(path);
  for (;;) {
    const next = await items.next();
    if (next.done) return next.value;
  }
}
