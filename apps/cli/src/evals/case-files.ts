import { isJsonObject, MAX_EXPERIMENT_RUNS } from '@belay/messages';
import { type FileRecord, jsonAt, type Layout, recordsIn, refuse } from '../data-files/records.ts';

/** A case as it was written, and where. */
export interface Written {
  place: string;
  fields: Record<string, unknown>;
}

const TEXT_FIELDS = ['name', 'input', 'expected', 'user', 'error'];
const JSON_FIELDS = ['calls', 'stubs', 'context', 'variables', 'labels', 'scorers', 'data'];

/** For a field, the heading that a file has in its place. */
type Columns = Record<string, string>;

const plain = (heading: string): string => heading.trim().toLowerCase();

function fieldOf(heading: string, columns: Columns): string | undefined {
  const named = Object.entries(columns).find(([, its]) => plain(its) === plain(heading));
  const isOwn = (field: string): boolean => field === plain(heading) && !columns[field];
  return named?.[0] ?? [...TEXT_FIELDS, ...JSON_FIELDS].find(isOwn);
}

const MAP_COLUMNS =
  'Name it beside the file, as in columns: { input: question, expected: answer }.';

/** People keep notes and ids beside their cases, so what is no field goes to `data`. */
function caseOf(
  place: string,
  pairs: [heading: string, value: unknown][],
  columns: Columns,
): Written {
  const own = pairs.flatMap(([heading, value]): [string, unknown][] => {
    const field = fieldOf(heading, columns);
    // An export writes null or "" for an empty cell, and a number for an id.
    if (!field || ((value === null || value === '') && field !== 'input' && field !== 'expected'))
      return [];
    return [[field, field === 'name' && typeof value === 'number' ? String(value) : value]];
  });
  const fields = Object.fromEntries(own);
  if (Object.keys(fields).length < own.length) refuse(place, 'It gives a field twice. Remove one.');
  const others = pairs.filter(([heading]) => !fieldOf(heading, columns));
  if (others.length > 0)
    fields.data = { ...Object.fromEntries(others), ...(fields.data as object) };
  return { place, fields };
}

function cellOf(place: string, heading: string, cell: string, columns: Columns): unknown {
  const field = fieldOf(heading, columns);
  if (field === 'calls' && !cell.startsWith('[')) return cell.split(/[\s,;]+/).filter(Boolean);
  return field && JSON_FIELDS.includes(field) ? jsonAt(`${place}, ${heading}`, cell) : cell;
}

function layoutOf(file: string, columns: Columns): Layout {
  const { input = 'input' } = columns;
  return {
    known: [input],
    headingsIn(rows) {
      const at = rows.findIndex((row) => row.some((cell) => fieldOf(cell, columns) === 'input'));
      if (at >= 0) return at;
      return refuse(
        file,
        `It needs a row of headings, one of which is "${input}". Is the input under another heading? ${MAP_COLUMNS}`,
      );
    },
  };
}

function pairsOf(record: FileRecord, columns: Columns): [string, unknown][] {
  const { place } = record;
  if ('cells' in record)
    return record.cells.map(([heading, cell]) => [heading, cellOf(place, heading, cell, columns)]);
  const { value, isInList } = record;
  const unit = isInList ? 'for each case' : 'on each line';
  if (!isJsonObject(value))
    return refuse(place, `Give one object ${unit}, such as {"input": "Hello."}.`);
  if (!Object.keys(value).some((key) => fieldOf(key, columns) === 'input'))
    refuse(
      place,
      `It has no "${columns.input ?? 'input'}". Is the input under another key? ${MAP_COLUMNS}`,
    );
  return Object.entries(value);
}

export async function casesInFile(file: string, columns: Columns = {}): Promise<Written[]> {
  const cases: Written[] = [];
  for await (const record of recordsIn(file, layoutOf(file, columns)))
    if (cases.push(caseOf(record.place, pairsOf(record, columns), columns)) > MAX_EXPERIMENT_RUNS)
      refuse(file, `It holds too many cases. Give at most ${MAX_EXPERIMENT_RUNS}.`);
  if (cases.length === 0) refuse(file, 'It holds no case.');
  for (const [field, heading] of Object.entries(columns))
    if (!cases.some(({ fields }) => field in fields))
      refuse(file, `No case has anything under "${heading}". Check columns.${field}.`);
  return cases;
}
