// What a record of a file means as an agent's input.
import { isJsonObject, messageOf } from '@belay/messages';
import { type FileRecord, type Layout, recordsIn, refuse } from '../data-files/records.ts';
import { fieldsOf, type Schema, valueOf } from './cells.ts';

export interface Reading {
  schema?: Schema;
  /** The heading or the key that holds the input. */
  column?: string;
  /** Hears of what is in the file and in no input. */
  onLeftOut(what: string): void;
}

export interface FileInput {
  place: string;
  line: number;
  input: unknown;
  /** The same, before the schema had its say. */
  written: unknown;
  faults: string[];
}

/** So that "Invoice ID" finds invoiceId. */
const plain = (heading: string): string => heading.toLowerCase().replace(/[\s_-]/g, '');

const widthOf = (row: string[]): number => row.filter(Boolean).length;

/** Whichever is most frequent in the first lines, outside quotes. */
function likeliestSeparator(text: string): string {
  const lines = text.replace(/"[^"]*"/g, '').split('\n', 20);
  const scoreOf = (mark: string): number =>
    lines.reduce((sum, line) => sum + Number(line.includes(mark)), 0);
  return ['\t', ';', ',', '|'].reduce((best, mark) =>
    scoreOf(mark) > scoreOf(best) ? mark : best,
  );
}

function layoutOf(file: string, known: string[], { column, schema, onLeftOut }: Reading): Layout {
  const names = new Set(known.map(plain));
  const isKnown = (cell: string): boolean => names.has(plain(cell));
  return {
    known,
    separatorOf: (text) =>
      text.split('\n', 20).some((line) => isKnown(line.replaceAll('"', '')))
        ? '\t'
        : likeliestSeparator(text),
    headingsIn(rows) {
      const named = rows.findIndex((row) => row.some(isKnown));
      if (named < 0 && rows.length > 0 && (column ?? Object.keys(fieldsOf(schema))[0]))
        refuse(
          file,
          `It needs a row of headings, with ${known.map((one) => `"${one}"`).join(' or ')}.`,
        );
      // A title is narrower than the table under it. Under any other row, a known heading is only a cell.
      const width = Math.max(2, widthOf(rows[named] ?? []));
      const isNamed = named >= 0 && rows.slice(0, named).every((row) => widthOf(row) < width);
      const at = isNamed ? named : 0;
      if (!isNamed && widthOf(rows[0] ?? []) === 1 && rows.some((row) => widthOf(row) > 1))
        refuse(
          file,
          'Its first line has one cell, and others have more. Remove a title, or name the column of the inputs with --column.',
        );
      for (const row of rows.slice(0, at))
        onLeftOut(`"${row.filter(Boolean).join(' ')}" above the headings`);
      const headings = (rows[at] ?? []).filter(Boolean).map(plain);
      const twice = rows[at]?.find(
        (cell) => headings.indexOf(plain(cell)) < headings.lastIndexOf(plain(cell)),
      );
      if (twice) refuse(file, `It has the heading "${twice}" twice. Rename one.`);
      return at;
    },
  };
}

/** With a column for the input, each record gives that. Without one, the whole record is the input. */
export async function* inputsIn(file: string, reading: Reading): AsyncGenerator<FileInput> {
  const { schema, onLeftOut } = reading;
  const fields = fieldsOf(schema);
  const nameOf = new Map(Object.keys(fields).map((name) => [plain(name), name]));
  const column = reading.column ?? (nameOf.has('input') ? undefined : 'input');
  const isColumn = (heading: string): boolean =>
    column !== undefined && plain(heading) === plain(column);

  function inputOf(record: FileRecord): Omit<FileInput, 'place' | 'line'> {
    const isRow = 'cells' in record;
    if (!isRow && !isJsonObject(record.value))
      return { input: record.value, written: record.value, faults: [] };
    const pairs = isRow ? record.cells : Object.entries(record.value as object);
    const faults: string[] = [];
    const read = ([heading, cell]: [string, unknown], its: unknown): unknown => {
      try {
        return isRow ? valueOf(cell as string, its, record.separator) : cell;
      } catch (error) {
        faults.push(`${heading}: ${messageOf(error)}`);
        return cell;
      }
    };
    const own = pairs.find(([heading]) => isColumn(heading));
    if (own) {
      for (const [heading] of pairs) if (heading !== own[0]) onLeftOut(`the column "${heading}"`);
      return { input: read(own, schema), written: own[1], faults };
    }
    if (reading.column !== undefined || (isRow && record.headings.some(isColumn)))
      refuse(record.place, `It has nothing under "${column}". Fill that in, or remove the line.`);
    const named = pairs.map((pair) => {
      const name = (isRow && nameOf.get(plain(pair[0]))) || pair[0];
      return [name, read(pair, fields[name])];
    });
    return { input: Object.fromEntries(named), written: Object.fromEntries(pairs), faults };
  }

  const known = reading.column ? [reading.column] : [...new Set([...nameOf.values(), 'input'])];
  for await (const record of recordsIn(file, layoutOf(file, known, reading)))
    yield { place: record.place, line: record.line, ...inputOf(record) };
}
