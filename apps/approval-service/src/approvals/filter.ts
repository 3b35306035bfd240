import type { ApprovalsQuery } from '@belay/messages';
import { argumentsOf } from './state.ts';
import { type AskedRow, userOf } from './view.ts';

export function matches(row: AskedRow, { agent, tool, search }: ApprovalsQuery): boolean {
  const { subject, runId } = row;
  if ((agent ?? subject.agent) !== subject.agent || (tool ?? subject.tool) !== subject.tool)
    return false;
  if (!search) return true;
  const args = JSON.stringify(argumentsOf(row));
  const text = [args, userOf(row), subject.tool, subject.agent, subject.reason, runId]
    .join('\n')
    .toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
