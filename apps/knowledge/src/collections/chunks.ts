import type { Chunk } from '../corpora/catalog.ts';
import { tablesIn } from './tables.ts';

/** Where to cut, from the best place to the worst. A line that ends in a hyphen ends inside a word. */
const SEAMS = [
  /\n\s*\n/g,
  /[.!?]\s|[。！？]/g,
  /(?<![-\u00ad\u2010] ?)\n/g,
  /(?<![-\u00ad\u2010] ?)\s/g,
  /\s/g,
];
const MAX_HEADING = 200;

function cutIn(window: string): number {
  for (const seam of SEAMS) {
    const last = [...window.matchAll(seam)].at(-1);
    if (last && last.index > window.length / 3) return last.index + last[0].length;
  }
  // Never between the halves of one character.
  return window.length - Number(/[\ud800-\udbff]$/.test(window));
}

/**
 * Pieces of at most `size`, each ending at a paragraph or a sentence if it can. A table is cut between rows,
 * and each later piece of it starts with its headings.
 */
function piecesOf(text: string, size: number): string[] {
  const pieces: string[] = [];
  const tables = tablesIn(text);
  let next = 0;
  for (let at = 0; at < text.length;) {
    while ((tables[next]?.end ?? Infinity) <= at) next++;
    const open = tables[next];
    // Headings that leave no room for rows would only fill the collection.
    const head = open && at >= open.rowsStart && open.head.length <= size * 0.75 ? open.head : '';
    const limit = at + size - head.length;
    let end = limit >= text.length ? text.length : at + cutIn(text.slice(at, limit));
    while ((tables[next]?.end ?? Infinity) <= end) next++;
    const cut = tables[next];
    if (cut && end > cut.start) {
      const lineEnd = at + text.slice(at, limit).lastIndexOf('\n') + 1;
      if (lineEnd > Math.max(at, cut.rowsStart)) end = Math.min(lineEnd, cut.end + 1);
      else if (cut.start > at) end = cut.start;
    }
    const piece = text.slice(at, end).trim();
    if (piece) pieces.push(head + piece);
    at = end;
  }
  return pieces;
}

const plain = (text: string): string => text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');

export const chunksOfText = (text: string, size: number): Chunk[] =>
  piecesOf(plain(text), size).map((piece) => ({ text: piece }));

const chunksOfPages = (pages: string[], size: number): Chunk[] =>
  pages.flatMap((page, i) => chunksOfText(page, size).map((chunk) => ({ ...chunk, page: i + 1 })));

/** A line between a blank one and a row of = or - is a heading too. */
function withHashes(lines: string[]): string[] {
  let isCode = false;
  const levelAt = (i: number): string | undefined => {
    const [, row] = /^ {0,3}(=+|-+)\s*$/.exec(lines[i + 1] ?? '') ?? [];
    const isTitle = /^ {0,3}[\p{L}\p{N}]/u.test(lines[i] ?? '') && !lines[i - 1]?.trim();
    return row && isTitle && !isCode ? (row.startsWith('=') ? '#' : '##') : undefined;
  };
  return lines.flatMap((line, i) => {
    if (/^ {0,3}(```|~~~)/.test(line)) isCode = !isCode;
    return levelAt(i - 1) ? [] : levelAt(i) ? `${levelAt(i)} ${line}` : line;
  });
}

/** No chunk crosses a heading, and each knows those above it. */
export function chunksOfMarkdown(markdown: string, size: number): Chunk[] {
  const sections = [{ path: [] as string[], lines: [] as string[] }];
  let fence = '';
  for (const line of withHashes(plain(markdown).split('\n'))) {
    const { path, lines } = sections.at(-1) as (typeof sections)[number];
    const [, marks = ''] = /^ {0,3}(`{3,}|~{3,})/.exec(line) ?? [];
    const [, hashes, title = ''] = (!fence && /^ {0,3}(#{1,6})[ \t](.*)/.exec(line)) || [];
    if (marks) fence = !fence ? marks : marks.startsWith(fence) ? '' : fence;
    if (!hashes) lines.push(line);
    else {
      const above = Array.from({ length: hashes.length - 1 }, (_none, level) => path[level] ?? '');
      sections.push({ path: [...above, title.trim().slice(0, MAX_HEADING)], lines: [] });
    }
  }
  return sections.flatMap(({ path, lines }, i) => {
    const heading = path.filter(Boolean).join(' > ') || undefined;
    const pieces = piecesOf(lines.join('\n'), size);
    // A heading with nothing under it would be lost.
    const isAlone = pieces.length === 0 && (sections[i + 1]?.path.length ?? 0) <= path.length;
    return (isAlone && heading ? [heading] : pieces).map((text) => ({ text, heading }));
  });
}

export interface Source {
  pages?: string[] | undefined;
  markdown?: string | undefined;
  text?: string | undefined;
}

/** For a thread to find `chunksOfSource`. */
export const CHUNKS_MODULE = import.meta.url;

export function chunksOfSource({ pages, markdown, text = '' }: Source, size: number): Chunk[] {
  if (pages) return chunksOfPages(pages, size);
  return markdown ? chunksOfMarkdown(markdown, size) : chunksOfText(text, size);
}
