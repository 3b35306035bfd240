import type { Page } from '@belay/messages';
import { shellWord } from './formats.ts';
import { type Columns, printTable } from './table.ts';
import type { Terminal } from './terminal.ts';

const LARGEST_PAGE = 1000;

export interface PageOptions {
  limit: number;
  after?: string;
}

/** Up to `limit` items, from as many pages as that takes. */
export async function gather<Found extends Page<unknown>>(
  { limit, after }: PageOptions,
  read: (query: PageOptions) => Promise<Found>,
): Promise<Found> {
  const items = [];
  for (;;) {
    const page = await read({ after, limit: Math.min(limit - items.length, LARGEST_PAGE) });
    items.push(...page.items);
    if (page.next === null || items.length >= limit) return { ...page, items };
    after = page.next;
  }
}

export function printList<Item>(
  terminal: Terminal,
  page: Page<Item>,
  none: string,
  columns: Columns<Item>,
): void {
  terminal.answer(page, () => {
    if (page.items.length === 0) return terminal.note(none);
    printTable(terminal, page.items, columns);
    if (page.next !== null)
      terminal.hint(`There are more. Raise --limit, or add --after ${shellWord(page.next)}`);
  });
}
