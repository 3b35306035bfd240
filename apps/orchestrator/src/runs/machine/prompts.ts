import { type AgentDefinition, asText, describeErrors } from '@belay/messages';
import type { FieldError, TranscriptEntry } from '@belay/messages';
import type { CallResult } from './events.ts';
import type { Arguments } from './state.ts';

// What a run says to a model. The router adds the output schema, in the form that each model takes.

export function openingEntries(agent: AgentDefinition, input: unknown): TranscriptEntry[] {
  const tools = agent.tools.map(({ name, description, inputSchema }) => ({
    name,
    description,
    inputSchema,
  }));
  return [
    { role: 'system', text: agent.instructions, tools, outputSchema: agent.output?.schema },
    { role: 'user', text: asText(input) },
  ];
}

export function repairEntry(errors: FieldError[]): TranscriptEntry {
  const text =
    `Your answer does not meet its schema. ${describeErrors(errors)}\n` +
    'Answer again with the corrected JSON alone. The tool results above still hold.';
  return { role: 'user', text, isRepair: true };
}

export function toolResultText(outcome: CallResult, changedTo: Arguments | undefined): string {
  if (!changedTo)
    return outcome.error ? JSON.stringify({ error: outcome.error }) : asText(outcome.result);
  return JSON.stringify({
    ...(outcome.error ? { error: outcome.error } : { result: outcome.result }),
    note: 'A person changed the arguments before this call ran.',
    arguments: changedTo,
  });
}
