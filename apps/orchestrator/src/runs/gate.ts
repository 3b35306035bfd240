import {
  describeErrors,
  type Gate,
  isJsonObject,
  messageOf,
  type ModelAnswer,
  type RunFacts,
} from '@belay/messages';
import { parseJson, type ProposedCall, suggest, type ToolDefinition } from '@belay/messages';
import { judge, rulesFor } from '@belay/rules';
import type { CallError } from './machine/events.ts';
import type { CallVerdict } from './machine/inputs.ts';
import type { ActiveRun } from './machine/state.ts';

const refuse = (code: CallError['code'], message: string): CallVerdict => ({
  action: 'refuse',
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

/** The one gate for tools: look up, read the arguments, check the schema, ask the policy. */
export async function judgeCalls(
  run: ActiveRun,
  { calls, finish }: ModelAnswer,
): Promise<CallVerdict[]> {
  if (finish === 'cut' || finish === 'refused') {
    return calls.map(() =>
      refuse('invalid_arguments', 'The reply was cut off, so no call ran. Write less.'),
    );
  }
  return Promise.all(calls.map((call) => judgeCall(run, call)));
}

async function judgeCall(run: ActiveRun, call: ProposedCall): Promise<CallVerdict> {
  const names = run.definition.tools.map(({ name }) => name);
  if (!names.includes(call.tool)) {
    return refuse('unknown_tool', `There is no such tool. ${suggest(call.tool, names)}`);
  }
  let args: unknown;
  try {
    // Models write nothing at all for a tool without parameters.
    args = parseJson(call.arguments.trim() || '{}');
  } catch (error) {
    return refuse('invalid_arguments', messageOf(error));
  }
  if (!isJsonObject(args))
    return refuse('invalid_arguments', 'Give the arguments as a JSON object.');

  const verdict = await judge(gateOf(run, call.tool), args);
  if (verdict.action === 'invalid')
    return refuse('invalid_arguments', describeErrors(verdict.errors));
  if (verdict.action === 'deny') return refuse('denied', verdict.reason);
  if (verdict.action === 'allow') return { action: 'allow', arguments: args };
  const { action, rule, expiresInSeconds } = verdict;
  return {
    action,
    arguments: args,
    by: { rule, expiresInSeconds, reason: `The rule "${rule}" requires approval.` },
  };
}
