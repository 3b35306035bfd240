import type { Batch } from '@belay/messages';
import type { Connection } from '../connection.ts';
import { Failure } from '../exit.ts';
import { counted, shellWord } from '../terminal/formats.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { oneLine } from '../terminal/text.ts';
import type { Line } from './checked-inputs.ts';
import { describeError, type Result, writeResults } from './result-files.ts';
import { summaryOf } from './summary.ts';

const SHOWN = 5;

export interface Following {
  id: string;
  lines: AsyncIterable<Line>;
  out: string;
  signal: AbortSignal;
}

/** Writes each result beside its line, and gives the first failures. */
async function save(
  terminal: Terminal,
  { belay }: Connection,
  { id, lines, out, signal }: Following,
): Promise<string[]> {
  const failures: string[] = [];
  async function* withLines(): AsyncGenerator<Result> {
    const unread = lines[Symbol.asyncIterator]();
    for await (const result of belay.batchResults(id)) {
      signal.throwIfAborted();
      const line = (await unread.next()).value as Line;
      if (result.status === 'failed' && failures.length < SHOWN)
        failures.push(`Line ${line.line}: ${oneLine(describeError(result))}`);
      if (result.index % 1000 === 999)
        terminal.progress(`Wrote ${counted(result.index + 1, 'result')}`);
      yield { ...line, ...result };
    }
  }
  await writeResults(out, withLines());
  return failures;
}

/** Shows progress until no input is open, and writes the results. It throws unless all have completed. */
export async function followBatch(
  terminal: Terminal,
  connection: Connection,
  following: Following,
): Promise<void> {
  const { id, out, signal } = following;
  let [hasSaved, shown] = [false, ''];
  async function onProgress(batch: Batch): Promise<void> {
    // People may take days, so what is done can be read meanwhile.
    if (batch.status === 'waiting' && !hasSaved) {
      hasSaved = true;
      await save(terminal, connection, following);
      terminal.note(
        `All that is left waits for a person, an event or a time. The results so far are in ${out}. See: ${connection.command('approvals')}`,
      );
    }
    // A log needs no line while nothing moves.
    if (batch.status !== 'waiting' || shown !== summaryOf(batch))
      terminal.progress((shown = summaryOf(batch)));
  }
  const batch = await connection.belay.waitForBatch(id, { signal, onProgress });
  const failures = await save(terminal, connection, following);
  terminal.answer({ ...batch, results: out }, () => {
    terminal.print(summaryOf(batch));
    terminal.print(`The results are in ${shellWord(out)}.`);
  });
  const { failed, cancelled } = batch.counts;
  if (batch.status === 'cancelled' || (cancelled && failed === 0))
    throw new Failure(
      'run_cancelled',
      `${counted(cancelled ?? 0, 'input')} of the batch ${id} ended as cancelled.`,
      { batchId: id },
    );
  if (failed === 0) return;
  const advice = `${counted(failed, 'input')} failed. Add --retry to try those again. A changed file is a new batch and runs every line, so put mended lines in a file of their own.`;
  throw new Failure('run_failed', [...failures, advice].join('\n'), { batchId: id });
}
