import {
  BelayError,
  canonicalJson,
  type CodeStop,
  isJsonObject,
  messageOf,
  holdsHugeNumber,
  parseJson,
} from '@belay/messages';
import { z } from 'zod';
import {
  FAILURES,
  LOG_CUT,
  MAX_CALLS_IN_ROUND,
  MAX_LOG_CHARACTERS,
  MAX_MESSAGE_CHARACTERS,
  MAX_VALUE_CHARACTERS,
} from './engine/limits.ts';
import type { Report } from './engine/report.ts';
import type { Execution, Job } from './sandbox.ts';

const Json = z.string().max(MAX_VALUE_CHARACTERS);
const state = z.object({ before: z.string(), after: Json }).optional();
const calls = z
  .array(z.object({ tool: z.string(), json: Json }))
  .min(1)
  .max(MAX_CALLS_IN_ROUND);

const WellFormed: z.ZodType<Report> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('failed'), message: z.string() }),
  z.object({ kind: z.literal('calls'), calls, state }),
  z.object({ kind: z.literal('returned'), json: Json, state }),
  z.object({ kind: z.literal('ended'), state }),
]);

function valueOf(json: string, what: string): unknown {
  try {
    return parseJson(json, 'round');
  } catch (error) {
    const isTooDeep = error instanceof BelayError && error.code === 'validation_failed';
    throw new Error(isTooDeep ? FAILURES.tooDeep(what) : FAILURES.broken, { cause: error });
  }
}

function stopOf(report: Report, { tools }: Job): CodeStop {
  if (report.kind === 'failed') throw new Error(report.message);
  if (report.kind === 'ended') return { kind: 'ended' };
  if (report.kind === 'returned')
    return { kind: 'returned', value: valueOf(report.json, 'The returned value') };
  const calls = report.calls.map(({ tool, json }) => {
    if (!tools.includes(tool)) throw new Error(FAILURES.broken);
    const args = valueOf(json, `The argument of ${tool}`);
    // The engine has rounded it already, so the tool would run on another record.
    if (holdsHugeNumber(args))
      throw new Error(
        `The argument of ${tool} holds a number beyond 2^53, which loses digits. Send it as a string.`,
      );
    return { tool, arguments: args };
  });
  return { kind: 'calls', calls };
}

function changeIn(report: Report): Pick<Execution, 'state'> {
  if (report.kind === 'failed' || !report.state) return {};
  const state = valueOf(report.state.after, 'The state');
  if (!isJsonObject(state)) throw new Error(FAILURES.stateReplaced);
  return canonicalJson(state) === canonicalJson(JSON.parse(report.state.before)) ? {} : { state };
}

/** Makes a sound answer of whatever came out of the sandbox. */
export function readReport(job: Job, given: unknown, printed: string): Omit<Execution, 'activeMs'> {
  const logs = printed.slice(0, MAX_LOG_CHARACTERS + LOG_CUT.length).replace(/\n$/, '');
  try {
    const report = WellFormed.safeParse(given).data ?? { kind: 'failed', message: FAILURES.broken };
    const stop = stopOf(report, job);
    return { stop, logs: stop.kind === 'calls' ? '' : logs, ...changeIn(report) };
  } catch (error) {
    const message = messageOf(error).slice(0, MAX_MESSAGE_CHARACTERS);
    return { stop: { kind: 'failed', message }, logs };
  }
}
