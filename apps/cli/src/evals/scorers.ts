import {
  asText,
  canonicalJson,
  describeErrors,
  type EvalCase,
  messageOf,
  type ScorerSettings,
  toNanos,
} from '@belay/messages';
import { select, validateAgainst } from '@belay/rules';
import type { ScoredRun } from '@belay/sdk';
import type { EndedRun } from './ended-run.ts';
import { lastNumberIn, soleNumber } from './numbers.ts';
import { faultOfTrajectory } from './trajectory.ts';

type Of<Type> = Extract<ScorerSettings, { type: Type }>;
type Comparing = Of<'exact' | 'contains' | 'numeric'>;

export interface Verdict {
  passed: boolean;
  detail?: string;
}

export interface Scoring {
  one: EvalCase;
  ended: EndedRun;
  latencyMs: number;
  judge(scorer: Of<'judge'>): Promise<Verdict>;
}

function parsedIfJson(text: string): unknown {
  try {
    // A spreadsheet writes TRUE.
    return JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

const partOf = (value: unknown, path?: string): unknown =>
  path ? select(typeof value === 'string' ? parsedIfJson(value) : value, path)[0]?.value : value;

/** An `expected` that is a whole output, as a past run's is, is read by the same path. */
export function wantedBy({ value, path }: Comparing, { expected }: EvalCase): unknown {
  if (value !== undefined || expected === undefined) return value;
  const part = partOf(expected, path);
  return part === undefined ? expected : part;
}

function isAlike(scorer: Comparing, wanted: unknown, got: unknown): boolean {
  if (scorer.type === 'numeric') {
    const [a = NaN, b = NaN] = [lastNumberIn(got), soleNumber(wanted)];
    return (
      Math.abs(a - b) <= scorer.tolerance + Number.EPSILON * Math.max(Math.abs(a), Math.abs(b))
    );
  }
  const plain = (value: unknown): string => {
    const text = (typeof value === 'string' ? value.trim() : canonicalJson(value)).normalize();
    return scorer.ignoreCase ? text.toLowerCase() : text;
  };
  if (scorer.type === 'contains')
    return [wanted].flat().every((part) => plain(got).includes(plain(part)));
  // A file's cell is always text, and so is the output of an agent with no schema.
  const [a, b] = [wanted, got].map((side) =>
    typeof side === 'string' && typeof wanted !== typeof got ? parsedIfJson(side.trim()) : side,
  );
  return plain(a) === plain(b);
}

function faultOfComparison(scorer: Comparing, { one, ended }: Scoring): string | false {
  const wanted = wantedBy(scorer, one);
  const got = partOf(ended.output, scorer.path);
  if (got === undefined) return `The output has no ${scorer.path}.`;
  return (
    !isAlike(scorer, wanted, got) && `Expected ${asText(wanted).slice(0, 120)}, got ${asText(got)}`
  );
}

async function custom({ score }: Of<'custom'>, { one, ended }: Scoring): Promise<Verdict> {
  const { gated, proposed, isLate, ...result } = ended;
  const given: ScoredRun = {
    ...result,
    input: one.input,
    expected: one.expected,
    data: one.data ?? {},
  };
  const verdict = await (score as (run: ScoredRun) => Promise<Verdict | boolean | undefined>)(
    given,
  );
  if (typeof verdict === 'boolean') return { passed: verdict };
  if (typeof verdict?.passed !== 'boolean')
    throw new Error('Give true, false or { passed, detail }.');
  return {
    passed: verdict.passed,
    detail: verdict.detail === undefined ? undefined : String(verdict.detail),
  };
}

async function faultOf(
  scorer: Exclude<ScorerSettings, Of<'judge' | 'custom'>>,
  scoring: Scoring,
): Promise<string | false | undefined> {
  const { one, ended, latencyMs } = scoring;
  switch (scorer.type) {
    case 'schema': {
      const isJsonText = typeof ended.output === 'string' && scorer.schema.type !== 'string';
      const errors = await validateAgainst(
        scorer.schema,
        isJsonText ? parsedIfJson(ended.output as string) : ended.output,
      );
      return errors.length > 0 && describeErrors(errors);
    }
    case 'trajectory':
      return faultOfTrajectory(scorer, scorer.calls ?? one.calls, ended);
    case 'cost':
      if (ended.usage.unpricedTokens) return 'Its model has no price. Give it one in belay.yaml.';
      return toNanos(ended.costUsd) > toNanos(scorer.maxUsd) && `It cost $${ended.costUsd}.`;
    case 'latency':
      return latencyMs > scorer.maxSeconds * 1000 && `It took ${latencyMs / 1000} s.`;
    default:
      return faultOfComparison(scorer, scoring);
  }
}

export async function verdictOf(scorer: ScorerSettings, scoring: Scoring): Promise<Verdict> {
  if (scorer.type === 'judge') return scoring.judge(scorer);
  try {
    if (scorer.type === 'custom') return await custom(scorer, scoring);
    const detail = await faultOf(scorer, scoring);
    return detail ? { passed: false, detail } : { passed: true };
  } catch (error) {
    return { passed: false, detail: `The scorer failed: ${messageOf(error)}` };
  }
}
