import type { Recorded } from '@belay/durable';
import { isJsonObject, type PolicyTest, ToolDefinition } from '@belay/messages';
import { isBuiltIn } from '../../agents/tools/built-in-tools.ts';
import type { ClientRequested } from '../../core/machine/client/client-state.ts';
import type { CallEvent, RunEvent } from '../../core/machine/events.ts';
import type { Facts } from '../../core/machine/state.ts';
import type { Arguments } from '../../core/machine/tools/verdicts.ts';
import { FORK_RULE } from '../../core/runs/doubts.ts';

export type Action = PolicyTest['totals'][number]['was'];

export interface PastCall {
  run: Facts;
  at: number;
  tool: string;
  /** As they were proposed. */
  arguments: Arguments;
  was: Action;
  /** What it ran with, if it may have taken effect. */
  ranWith?: Arguments;
  /** It was tried, or a person said no. Either way it gave nothing away. */
  cameToNothing?: boolean;
}

const argumentsIn = (event: CallEvent): unknown =>
  'order' in event ? event.order.arguments : 'arguments' in event ? event.arguments : undefined;

/** A fork's own doubt is no policy's. */
const policyRulingIn = ({ ruling }: CallEvent): CallEvent['ruling'] =>
  ruling?.rules.join() === FORK_RULE ? { action: 'allow', rules: [] } : ruling;

/** An outside agent's requests bring its tools. */
function newToolsIn({ added }: ClientRequested, known: { name: string }[]) {
  return added
    .flatMap(({ entry }) => (entry.role === 'system' ? entry.tools : []))
    .filter((tool) => known.every(({ name }) => name !== tool.name))
    .map(({ name }) => ({ ...ToolDefinition.parse({ name }), description: undefined }));
}

/** The calls of one run that the rules were asked about. */
export function pastCallsOf(id: string, journal: Recorded<RunEvent>[]): PastCall[] {
  const first = journal[0]?.events[0];
  if (first?.type !== 'run.started') return [];
  const { head, context, definition } = first;
  // The instructions and schemas of thousands of runs need not stay in memory.
  const { policy, limits, state } = definition;
  const tools = definition.tools
    .filter((tool) => !isBuiltIn(tool))
    .map((tool) => ({ ...tool, description: undefined, inputSchema: {} }));
  const run = { id, head, context, definition: { policy, limits, state, tools } };

  const calls = new Map<string, PastCall>();
  for (const { at, events } of journal) {
    for (const event of events) {
      if (event.type === 'client.requested') tools.push(...newToolsIn(event, tools));
      if (!('callId' in event) || !tools.some(({ name }) => name === event.tool)) continue;
      const { callId, tool } = event;
      const ruling = policyRulingIn(event);
      const args = argumentsIn(event);
      if (!calls.has(callId) && ruling && ruling.action !== 'invalid' && isJsonObject(args))
        calls.set(callId, { run, at, tool, arguments: args, was: ruling.action });
      const call = calls.get(callId);
      if (!call) continue;
      if (ruling?.action === 'deny' || ruling?.action === 'require_approval')
        call.was = ruling.action;
      if (ruling?.action === 'confirm' && call.was === 'allow') call.was = ruling.action;
      if (event.type === 'tool.requested') call.ranWith = event.order.arguments;
      const error = event.type === 'tool.finished' && !event.mayHaveActed && event.error;
      if (error && error.code !== 'outcome_unknown') {
        call.ranWith = undefined;
        call.cameToNothing = call.was !== 'deny';
      }
    }
  }
  return [...calls.values()];
}
