import stringWidth from 'string-width';
import type { Terminal } from './terminal.ts';
import { changed, oneLine, styled, type Text, textOf } from './text.ts';

const GAP = '  ';
const NARROWEST_CUT = 24;

export type Cell = Text | number | null | undefined;

/** By heading. One that starts with ">" is aligned to the right. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

const textIn = (cell: Cell): Text =>
  changed(typeof cell === 'number' ? cell.toLocaleString('en-US') : (cell ?? ''), oneLine);

function cut(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let kept = '';
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (stringWidth(kept + segment) >= width) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Only the last column is ever cut, and only to fit a terminal. */
export function printTable<Item>(terminal: Terminal, items: Item[], columns: Columns<Item>): void {
  const headings = Object.keys(columns);
  const rows = [
    headings.map((heading) => styled('dim', heading.replace(/^>/, '').toUpperCase())),
    ...items.map((item) => Object.values(columns).map((cellOf) => textIn(cellOf(item)))),
  ];
  const widths = headings.map((_, i) =>
    rows.reduce((widest, row) => Math.max(widest, stringWidth(textOf(row[i] ?? ''))), 0),
  );
  const room = widths
    .slice(0, -1)
    .reduce((left, width) => left - width - GAP.length, terminal.width);
  for (const row of rows) {
    const last = row.findLastIndex((cell) => textOf(cell) !== '');
    const parts = row.slice(0, last + 1).flatMap((cell, i): Text[] => {
      const padding = ' '.repeat((widths[i] ?? 0) - stringWidth(textOf(cell)));
      const gap = i === 0 ? '' : GAP;
      if (headings[i]?.startsWith('>')) return [gap, padding, cell];
      if (i < last) return [gap, cell, padding];
      return [
        gap,
        i < headings.length - 1
          ? cell
          : changed(cell, (text) => cut(text, Math.max(room, NARROWEST_CUT))),
      ];
    });
    terminal.print(...parts);
  }
}

/** One thing's facts, never cut. A list takes a line for each item, and an empty fact takes none. */
export function factLines(facts: Record<string, Cell | Cell[]>): Text[][] {
  const width = Math.max(...Object.keys(facts).map((name) => name.length));
  return Object.entries(facts).flatMap(([name, fact]) =>
    [fact]
      .flat()
      .map(textIn)
      .filter(textOf)
      .map((value, i) => [styled('dim', (i === 0 ? name : '').padEnd(width)), GAP, value]),
  );
}

export function printFacts(terminal: Terminal, facts: Record<string, Cell | Cell[]>): void {
  for (const line of factLines(facts)) terminal.print(...line);
}
