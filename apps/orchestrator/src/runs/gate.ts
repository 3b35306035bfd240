import { describeErrors, isJsonObject, messageOf, parseJson, suggest } from '@belay/messages';
import type {
  Gate,
  ModelAnswer,
  PolicyRule,
  ProposedCall,
  RunFacts,
  ToolDefinition,
} from '@belay/messages';
import { judge, rulesFor } from '@belay/rules';
import type { CallError } from './machine/events.ts';
import type { CallVerdict } from './machine/inputs.ts';
import type { ActiveRun } from './machine/state.ts';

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

export function toolOf({ definition }: ActiveRun, name: string): ToolDefinition {
  const tool = definition.tools.find((candidate) => candidate.name === name);
  if (!tool) throw new Error(`The call of ${name} did not pass the gate.`);
  return tool;
}

export function factsOf({ id, head: { agent, user, labels }, context }: ActiveRun): RunFacts {
  return { id, agent, labels, context, ...(user !== undefined && { user }) };
}

export function gateOf(run: ActiveRun, tool: string): Gate {
  return {
    tool,
    inputSchema: toolOf(run, tool).inputSchema,
    policy: rulesFor(tool, run.definition.policy),
    run: factsOf(run),
  };
}

/** The one gate for tools: look up, read the arguments, check the schema, ask the policies. */
export async function judgeCalls(
  run: ActiveRun,
  { calls, finish }: ModelAnswer,
  tenantRules: PolicyRule[],
): Promise<CallVerdict[]> {
  if (finish === 'cut' || finish === 'refused')
    return calls.map((call) =>
      invalid(call.arguments, 'The reply was cut off, so no call ran. Write less.'),
    );
  return Promise.all(calls.map((call) => judgeCall(run, call, tenantRules)));
}

async function judgeCall(
  run: ActiveRun,
  call: ProposedCall,
  tenantRules: PolicyRule[],
): Promise<CallVerdict> {
  const names = run.definition.tools.map(({ name }) => name);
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
  } catch (error) {
    return invalid(call.arguments, messageOf(error));
  }
  if (!isJsonObject(args)) return invalid(args, 'Give the arguments as a JSON object.');

  const verdict = await judge(gateOf(run, call.tool), args, tenantRules);
  if (verdict.action === 'invalid') return invalid(args, describeErrors(verdict.errors));
  if (verdict.action !== 'deny') return { ...verdict, arguments: args };
  const { action, rules, reason: message } = verdict;
  return { action, rules, arguments: args, error: { code: 'denied', message } };
}
