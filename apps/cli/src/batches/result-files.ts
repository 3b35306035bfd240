import { accessSync, constants, createWriteStream, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, extname, format, parse, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { asText, type BatchResult, SPREADSHEET_CSV } from '@belay/messages';
import { stringify } from 'csv-stringify';
import { Failure } from '../exit.ts';
import type { Line } from './checked-inputs.ts';

export type Result = BatchResult & Partial<Line>;

const isCsv = (file: string): boolean => extname(file).toLowerCase() === '.csv';

/** Beside the inputs, as a table if they are one. */
export function resultsFileOf(inputs: string): string {
  const { dir, name, ext } = parse(inputs);
  return format({ dir, name: `${name}.results`, ext: /sv$/i.test(ext) ? '.csv' : '.jsonl' });
}

/** Before the batch begins, which may take hours. */
export function requireWritable(out: string, inputs?: string): void {
  if (!/\.(csv|jsonl|ndjson)$/i.test(out))
    throw new Failure('usage', `${out}: Name a .csv or a .jsonl file for the results.`);
  if (inputs !== undefined && resolve(out) === resolve(inputs))
    throw new Failure('usage', '--out: This is the file of the inputs. Choose another.');
  mkdirSync(dirname(out), { recursive: true });
  accessSync(dirname(out), constants.W_OK);
}

export const describeError = ({ error, notRetried }: BatchResult): string =>
  [error && `${error.code}: ${error.message}`, notRetried].filter(Boolean).join(' ');

/** A number stays one, or the mark that keeps text from being a formula would go before its minus. */
const cellOf = (value: unknown): unknown =>
  value === null || typeof value === 'number' ? value : asText(value);

function rowOf(result: Result): object {
  const { index, line, input, status, output, usage, runId } = result;
  return {
    ...(line === undefined ? { index } : { line, input: cellOf(input) }),
    status,
    output: cellOf(output),
    error: describeError(result),
    costUsd: usage.costUsd,
    runId,
  };
}

/** The file is replaced only once it is whole. */
export async function writeResults(out: string, results: AsyncIterable<Result>): Promise<void> {
  async function* each<Written>(write: (result: Result) => Written): AsyncGenerator<Written> {
    for await (const result of results) yield write(result);
  }
  const draft = `${out}.${process.pid}.part`;
  const file = createWriteStream(draft);
  try {
    await (isCsv(out)
      ? pipeline(each(rowOf), stringify({ ...SPREADSHEET_CSV, header: true, bom: true }), file)
      : pipeline(
          each((result) => `${JSON.stringify(result)}\n`),
          file,
        ));
    renameSync(draft, out);
  } finally {
    rmSync(draft, { force: true });
  }
}
