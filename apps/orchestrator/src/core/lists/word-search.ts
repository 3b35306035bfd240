import { setImmediate as breathe } from 'node:timers/promises';
import type { RowStorage } from '@belay/durable';
import { type ListedRun, type Page, type RunSummary, validationFailed } from '@belay/messages';
import type { RowQuery, Stretch } from '@belay/store';
import { z } from 'zod';
import { asWhole, matchOf, wordsIn, wordsOfRun } from './words.ts';

// An index of words would cost each run a write for each word. So the store looks through the rows
// themselves, a stretch at a time, and sends only those that may match.

const ROWS_IN_A_STRETCH = 5000;
const STRETCHES_IN_A_REQUEST = 50;
const ROWS_IN_A_READ = 500;

export interface Searched {
  /** Absent in a row that an earlier release stored. */
  words?: string;
  run: RunSummary | null;
  preview?: string;
}

/**
 * Exact matches are listed first, then the rest from `partialAfter`, which is where the first was seen.
 * It names only ends of stretches and runs that were listed, so it tells nothing of a hidden run's words.
 */
const Cursor = z.object({
  wanted: z.enum(['exact', 'partial']),
  after: z.string(),
  partialAfter: z.string().optional(),
});
type Cursor = z.infer<typeof Cursor>;

const textOf = (cursor: Cursor): string =>
  Buffer.from(JSON.stringify(cursor)).toString('base64url');

function cursorIn(text: string): Cursor {
  try {
    return Cursor.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
  } catch {
    throw validationFailed([{ path: 'after', message: 'Give the "next" of the same search.' }]);
  }
}

async function* rowsOf<Index extends string>(
  rows: RowStorage<Searched, Index>,
  query: Omit<RowQuery<Index>, 'limit'>,
): AsyncGenerator<{ position: string; state: Searched }> {
  for (let { after } = query; after !== undefined;) {
    const found = await rows.findReadable({ ...query, after, limit: ROWS_IN_A_READ });
    yield* found;
    after = found[ROWS_IN_A_READ - 1]?.position;
    await breathe();
  }
}

interface WordSearch<Index extends string> {
  where: Pick<RowQuery<Index>, 'tenant' | 'index' | 'anyOf'>;
  period: Stretch;
  search: string;
  next?: string;
  limit: number;
  wants(run: RunSummary): boolean;
}

export async function searchWords<Index extends string>(
  rows: RowStorage<Searched, Index>,
  { where, period, search, next, limit, wants }: WordSearch<Index>,
): Promise<Page<ListedRun>> {
  const sought = wordsIn(search);
  const items: ListedRun[] = [];
  if (sought.length === 0) return { items, next: null };
  let at: Cursor = next ? cursorIn(next) : { wanted: 'exact', after: period.after ?? '' };

  for (let stretches = 0; stretches < STRETCHES_IN_A_REQUEST; stretches++) {
    const { after } = at;
    const end = await rows.endOfStretch({ ...where, after }, ROWS_IN_A_STRETCH);
    const isLast = !end || (period.before !== undefined && end >= period.before);
    const through = isLast ? period.before : end;
    const all = at.partialAfter === undefined ? sought : sought.map(asWhole);
    const text = { all, orLacks: '{"words":' };
    for await (const { position, state } of rowsOf(rows, { ...where, after, through, text })) {
      const { run, preview, words } = state;
      const match = run && wants(run) && matchOf(sought, words ?? wordsOfRun(run, preview));
      if (match === 'partial' && at.wanted === 'exact') at.partialAfter ??= after;
      if (!run || match !== at.wanted) continue;
      if (items.length === limit) return { items, next: textOf(at) };
      items.push({ ...run, preview, match });
      at.after = position;
    }
    if (!isLast) at.after = end;
    else if (at.partialAfter === undefined) return { items, next: null };
    else at = { wanted: 'partial', after: at.partialAfter };
  }
  return { items, next: textOf(at) };
}
