import {
  describeErrors,
  type Gate,
  isJsonObject,
  messageOf,
  type ModelAnswer,
  parseJson,
  type PolicyRule,
  type ProposedCall,
  READ_RESULT,
  type RunFacts,
  suggest,
} from '@belay/messages';
import { restore } from '@belay/pii';
import {
  type Allowance,
  asking,
  judge,
  rulesFor,
  validateAgainst,
  withDefaults,
} from '@belay/rules';
import { BUILT_IN, isBuiltIn } from '../../agents/tools/built-in-tools.ts';
import type { PinnedTool } from '../../agents/tools/pinned.ts';
import type { CallsJudged } from '../machine/inputs.ts';
import type { ActiveRun, Facts } from '../machine/state.ts';
import { type Proposal, type Repeat, repeatOf, unjudgedOf } from '../machine/tools/repeats.ts';
import type {
  Arguments,
  CallError,
  CallResult,
  CallVerdict,
  Source,
} from '../machine/tools/verdicts.ts';
import { doubtAbout } from './doubts.ts';
import { present, READ_TOOL } from './presenting.ts';
import { stubbed } from './stubs.ts';

/** What the gate needs from outside the run. */
export interface GateContext {
  tenantRules: PolicyRule[];
  allowance?: Allowance | undefined;
  /** Undefined once its run is erased. */
  resultAt(source: Source): Promise<CallResult | undefined>;
}

const invalid = (
  args: unknown,
  message: string,
  code: CallError['code'] = 'invalid_arguments',
): CallVerdict => ({
  action: 'invalid',
  rules: [],
  arguments: args,
  error: { code, message },
});

export function toolOf({ definition }: Facts, name: string): PinnedTool {
  const tool = definition.tools.find((candidate) => candidate.name === name);
  if (!tool) throw new Error(`The call of ${name} did not pass the gate.`);
  return tool;
}

export function factsOf({ id, head: { agent, user, labels }, context }: Facts): RunFacts {
  return { id, agent, labels, context, ...(user !== undefined && { user }) };
}

export function gateOf(run: ActiveRun, tool: string): Gate {
  return {
    tool,
    inputSchema: toolOf(run, tool).inputSchema,
    policy: rulesFor(tool, run.definition.policy),
    run: factsOf(run),
    above: run.head.parent?.bonds.map(({ runId, agent, policy }) => ({
      runId,
      agent,
      policy: rulesFor(tool, policy),
    })),
  };
}

/** The one gate for tools: look up, read the arguments, check the schema, ask the policies. */
export async function judgeCalls(
  run: ActiveRun,
  { calls, finish }: ModelAnswer,
  context: GateContext,
): Promise<CallVerdict[]> {
  if (finish === 'cut' || finish === 'refused')
    return calls.map((call) =>
      invalid(call.arguments, 'The reply was cut off, so no call ran. Write less.'),
    );
  const { tools, writesCode } = run.definition;
  const names = tools.flatMap(({ name, kind, isHidden }) =>
    !isHidden && (!writesCode || kind === 'code') ? name : [],
  );
  if (Object.keys(run.excerpts).length > 0) names.push(READ_RESULT);
  return Promise.all(calls.map((call) => judgeCall(run, call, names, context)));
}

/** The same gate, for the calls of a strategy or of code, and those that have waited for another. */
export async function judgeOwnCalls(
  run: ActiveRun,
  context: GateContext,
): Promise<CallsJudged['verdicts']> {
  const names = run.definition.tools.flatMap(({ name, kind }) => (kind === 'code' ? [] : name));
  const judged = unjudgedOf(run).map(async (call) => [
    call.id,
    await judgeCall(run, { ...call, arguments: call.unjudged }, names, context),
  ]);
  return Object.fromEntries(await Promise.all(judged));
}

async function judgeCall(
  run: ActiveRun,
  call: ProposedCall & Proposal,
  names: string[],
  context: GateContext,
): Promise<CallVerdict> {
  if (!names.includes(call.tool))
    return invalid(
      call.arguments,
      `There is no such tool. ${suggest(call.tool, names)}`,
      'unknown_tool',
    );
  let args: unknown;
  try {
    // Models write nothing at all for a tool without parameters.
    args = parseJson(call.arguments.trim() || '{}');
    // Code could print a real value in a form that no search would find.
    const isCode = call.tool === BUILT_IN.code;
    if (run.definition.pii?.mode === 'placeholder' && !isCode) args = restore(args, run.vault);
  } catch (error) {
    return invalid(call.arguments, messageOf(error));
  }
  if (!isJsonObject(args)) return invalid(args, 'Give the arguments as a JSON object.');
  if (call.tool === READ_RESULT) return readOn(run, args, context);

  const tool = toolOf(run, call.tool);
  const repeat = repeatOf(run, tool, call, args);
  if (repeat) return repeated(repeat, args, await context.resultAt(repeat.effect.source));

  const verdict = await askPolicies(run, tool, args, context);
  if (!('by' in verdict)) return verdict;
  // A person decides on all that will run, and not on what the model happened to write.
  const whole = withDefaults(tool.inputSchema, args);
  const again = whole === args ? verdict : await askPolicies(run, tool, whole, context);
  return again.action === 'invalid' ? verdict : again;
}

async function askPolicies(
  run: ActiveRun,
  tool: PinnedTool,
  args: Arguments,
  context: GateContext,
): Promise<CallVerdict> {
  const gate = gateOf(run, tool.name);
  const verdict = await (isBuiltIn(tool)
    ? judge({ ...gate, policy: [], above: [] }, args, [], context.allowance)
    : judge(gate, args, context.tenantRules, context.allowance));
  if (verdict.action === 'invalid') return invalid(args, describeErrors(verdict.errors));
  const { action, rules } = verdict;
  if (verdict.action === 'deny')
    return {
      action: 'deny',
      rules,
      arguments: args,
      error: { code: 'denied', message: verdict.reason },
    };
  const outcome = run.head.trial && stubbed(run.head.trial, tool, args);
  if (outcome) return { action: 'stub', ruling: { action, rules }, arguments: args, outcome };
  const doubt = doubtAbout(run, tool, args);
  if (!doubt) return { ...verdict, arguments: args };
  return { ...asking([...('by' in verdict ? verdict.by : []), doubt]), arguments: args };
}

function repeated(
  { effect: { source }, isAlreadyDone }: Repeat,
  args: Arguments,
  earlier: CallResult | undefined,
): CallVerdict {
  const erased = {
    code: 'already_done',
    message: 'This call has been made, and its result erased.',
  } as const;
  const outcome =
    earlier && !earlier.error ? { result: earlier.result } : { error: earlier?.error ?? erased };
  return { action: 'repeat', source, outcome, arguments: args, isAlreadyDone };
}

async function readOn(run: ActiveRun, args: Arguments, context: GateContext): Promise<CallVerdict> {
  const errors = await validateAgainst(READ_TOOL.inputSchema, args);
  if (errors.length > 0) return invalid(args, describeErrors(errors));
  const { ref, offset } = args as { ref: string; offset: number };
  const source = Object.hasOwn(run.excerpts, ref) && run.excerpts[ref];
  if (!source)
    return invalid(args, `ref: No excerpt has it. ${suggest(ref, Object.keys(run.excerpts))}`);
  const result = await context.resultAt(source);
  if (!result) return invalid(args, 'ref: That result has been erased.');
  const { isExcerpt, ...page } = present(run, result, { ref, offset });
  return { action: 'read', page };
}
