// Reads CSV, JSON Lines and JSON as people save them, a record at a time.
import { extname } from 'node:path';
import { pipeline } from 'node:stream';
import { messageOf, parseJson } from '@belay/messages';
import { CsvError, parse } from 'csv-parse';
import { Failure } from '../exit.ts';
import { readText } from '../text-file.ts';
import { chunksOf, linesOf, LONGEST_RECORD } from './text-chunks.ts';

/** The headings are looked for among so many. */
const FIRST_ROWS = 100;

interface Row {
  cells: string[];
  line: number;
}

/** `line` is an item's number in a JSON list. */
export type FileRecord = { place: string; line: number } & (
  | { cells: [heading: string, cell: string][]; headings: string[]; separator: string }
  | { value: unknown; isInList: boolean }
);

/** How a table's headings are found. A title may stand above them. */
export interface Layout {
  /** Headings that it may have. */
  known: string[];
  /** Gives the index of their row, or throws. */
  headingsIn(firstRows: string[][]): number;
  /** If no separator stands next to a known heading. Default: a tab, which keeps the commas of one column. */
  separatorOf?(text: string): string;
}

export const refuse = (place: string, message: string): never => {
  throw new Failure('invalid', `${place}: ${message}`);
};

export function jsonAt(place: string, text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    return refuse(place, messageOf(error));
  }
}

function separatorBeside(text: string, heading: string): string | undefined {
  const name = `"? ?${heading.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}`;
  const beside = `^ {0,99}${name} ?"? {0,99}([,;\t|])|([,;\t|]) {0,99}${name} {0,99}"? {0,99}(?:\\2|$)`;
  return new RegExp(beside, 'im').exec(text)?.slice(1).find(Boolean);
}

async function* rowsOf(
  file: string,
  chunks: AsyncIterable<string>,
  delimiter: string,
): AsyncGenerator<Row> {
  const parser = parse({
    delimiter,
    record_delimiter: '\n',
    info: true,
    max_record_size: LONGEST_RECORD,
    relax_column_count: true,
    relax_quotes: true,
    skip_records_with_empty_values: true,
    ltrim: true,
  });
  try {
    // A failure of either part ends the loop.
    for await (const { record, info } of pipeline(chunks, parser, () => undefined))
      yield { cells: (record as string[]).map((cell) => cell.trim()), line: info.lines };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    refuse(file, `${error.message}. Save it again from a spreadsheet.`);
  }
}

/** The first `count` items, and then all of them again. */
async function peek<Item>(
  items: AsyncGenerator<Item>,
  count: number,
): Promise<[Item[], AsyncGenerator<Item>]> {
  const first: Item[] = [];
  for (let next; first.length < count && !(next = await items.next()).done;) first.push(next.value);
  async function* all(): AsyncGenerator<Item> {
    try {
      yield* first;
      yield* items;
    } finally {
      await items.return(undefined);
    }
  }
  return [first, all()];
}

async function* fromCsv(
  file: string,
  start: string,
  chunks: AsyncIterable<string>,
  layout: Layout,
): AsyncGenerator<FileRecord> {
  const separator =
    layout.known.map((heading) => separatorBeside(start, heading)).find(Boolean) ??
    layout.separatorOf?.(start) ??
    '\t';
  const [first, rows] = await peek(rowsOf(file, chunks, separator), FIRST_ROWS);
  const { cells: headings = [], line: from = 0 } =
    first[layout.headingsIn(first.map(({ cells }) => cells))] ?? {};
  for await (const { cells, line } of rows) {
    const place = `${file}, line ${line}`;
    if (line <= from || cells.every((cell, i) => cell === headings[i])) continue;
    if (cells.slice(headings.length).some(Boolean))
      refuse(
        place,
        'It has more cells than there are headings. Put quotes around a cell that holds the separator.',
      );
    const filled = cells.flatMap((cell, i): [string, string][] =>
      cell ? [[headings[i] || `column ${i + 1}`, cell]] : [],
    );
    if (filled.length > 0) yield { place, line, cells: filled, headings, separator };
  }
}

/** Data sets come as one list or as a value on each line, under either ending. Only a list is read whole. */
async function* fromJson(
  file: string,
  start: string,
  chunks: AsyncIterable<string>,
): AsyncGenerator<FileRecord> {
  if (start.trimStart().startsWith('[')) {
    for (const [i, value] of (jsonAt(file, readText(file)) as unknown[]).entries())
      yield { place: `${file}, item ${i + 1}`, line: i + 1, value, isInList: true };
    return;
  }
  if (/^\s*\{ *\n/.test(start))
    refuse(file, 'Give a list of cases, or one object on each line, with no object around them.');
  let line = 0;
  for await (const text of linesOf(file, chunks)) {
    const place = `${file}, line ${++line}`;
    if (text.trim()) yield { place, line, value: jsonAt(place, text), isInList: false };
  }
}

const READERS: Record<string, typeof fromCsv> = {
  '.csv': fromCsv,
  '.tsv': fromCsv,
  '.json': fromJson,
  '.jsonl': fromJson,
  '.ndjson': fromJson,
};

export async function* recordsIn(file: string, layout: Layout): AsyncGenerator<FileRecord> {
  const read =
    READERS[extname(file).toLowerCase()] ??
    refuse(file, 'Give a .csv, .tsv, .json or .jsonl file.');
  const source = chunksOf(file);
  try {
    const [[start = ''], chunks] = await peek(source, 1);
    if (start.startsWith('```')) refuse(file, 'Remove the lines of ``` around it.');
    yield* read(file, start, chunks, layout);
  } finally {
    await source.return(undefined);
  }
}
