import { type Approval, type ApprovalSubject } from '@belay/messages';
import { digestOf } from '@belay/rules';
import { missingFor } from './quorum.ts';
import { type ApprovalRow, argumentsOf, lastModification } from './state.ts';

export type AskedRow = ApprovalRow & { subject: ApprovalSubject };

export const wasAsked = (row: ApprovalRow | undefined): row is AskedRow => Boolean(row?.subject);

export const userOf = ({ subject }: AskedRow): string | undefined =>
  subject.gate?.run.user ?? undefined;

const isoOf = (time: number | null): string | null =>
  time === null ? null : new Date(time).toISOString();

export function viewOf(row: AskedRow): Approval {
  const { id, kind, status, runId, decision, subject, votes } = row;
  return {
    id,
    kind,
    status,
    runId,
    agent: subject.agent,
    user: userOf(row),
    via: subject.via,
    callId: subject.callId,
    tool: subject.tool,
    arguments: argumentsOf(row),
    digest: digestOf(argumentsOf(row)),
    inputSchema: subject.gate?.inputSchema,
    proposedArguments: lastModification(row) && subject.arguments,
    reason:
      kind === 'tool_call'
        ? row.requirements.map(({ reason }) => reason).join(' ')
        : subject.reason,
    requirements: row.requirements.map((requirement) => ({
      ...requirement,
      missing: missingFor(row, requirement),
      escalated: requirement.id in row.escalatedAt,
    })),
    votes,
    decision,
    createdAt: new Date(row.createdAt).toISOString(),
    expiresAt: isoOf(row.expiresAt),
    closedAt: isoOf(row.closedAt),
  };
}
