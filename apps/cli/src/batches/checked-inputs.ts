import { createHash } from 'node:crypto';
import { canonicalJson, describeErrors, isJsonObject, MAX_BATCH_INPUTS } from '@belay/messages';
import { validatorOf } from '@belay/rules';
import { refuse } from '../data-files/records.ts';
import { Failure } from '../exit.ts';
import { counted } from '../terminal/formats.ts';
import type { Terminal } from '../terminal/terminal.ts';
import type { Schema } from './cells.ts';
import { inputsIn } from './file-inputs.ts';
import type { Spool } from './spool.ts';

const SHOWN = 10;
/** A request takes 8 MB, with the batch's other fields. */
const MAX_INPUT_BYTES = 7_900_000;

export interface Line {
  line: number;
  input: unknown;
}

interface Terms {
  agent: string;
  schema?: Schema;
  column?: string;
  keepInvalid?: boolean;
}

/** Reads the whole file into `lines` before anything is spent, and gives an id that only the agent and the content decide. */
export async function readInputs(
  terminal: Terminal,
  file: string,
  { agent, schema, column, keepInvalid }: Terms,
  lines: Spool<Line>,
): Promise<string> {
  const validate = schema && (await validatorOf(schema));
  const hash = createHash('sha256').update(agent);
  const [leftOut, shown] = [new Set<string>(), [] as string[]];
  const onLeftOut = (what: string): void => void (leftOut.size < SHOWN && leftOut.add(what));
  let invalid = 0;
  for await (const { place, line, input, written, faults } of inputsIn(file, {
    schema,
    column,
    onLeftOut,
  })) {
    const text = canonicalJson(written);
    if (Buffer.byteLength(text) > MAX_INPUT_BYTES) refuse(place, 'It is over 7.9 MB. Shorten it.');
    if (lines.count === MAX_BATCH_INPUTS)
      refuse(file, `A batch takes ${counted(MAX_BATCH_INPUTS, 'input')}. Split the file.`);
    hash.update(`\n${text}`);
    const fault = faults.join(' ') || describeErrors(validate?.(input) ?? []);
    if (fault && ++invalid <= SHOWN) shown.push(`${place}: ${fault}`);
    if (lines.count === 0 && !schema && isJsonObject(input))
      terminal.note(
        `Each line is sent as an object, the first with: ${Object.keys(input).slice(0, SHOWN).join(', ')}.`,
      );
    await lines.add({ line, input });
    if (lines.count % 1000 === 0) terminal.progress(`Read ${counted(lines.count, 'input')}`);
  }
  if (lines.count === 0) refuse(file, 'It holds no input.');
  if (leftOut.size > 0) terminal.note(`Not sent to the agent: ${[...leftOut].join(', ')}.`);
  if (invalid > 0 && !keepInvalid) {
    const advice = `The schema of ${agent} refuses ${counted(invalid, 'input')}, so nothing was started. Mend the file, or add --keep-invalid to run the others and list these as failed.`;
    throw new Failure('invalid', [...shown, advice].join('\n'));
  }
  return `batch-${hash.digest('hex').slice(0, 32)}`;
}
