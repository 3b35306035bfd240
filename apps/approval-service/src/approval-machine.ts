import { commandTo, type Outgoing, spansTo } from '@belay/bus';
import type { Moment, RowMachine } from '@belay/durable';
import type {
  Approval,
  ApprovalCommand,
  ApprovalRef,
  ApprovalSubject,
  Decision,
} from '@belay/messages';
import { ATTRIBUTE, placeSpan, spanAt } from '@belay/telemetry';

export interface ApprovalRow extends ApprovalRef {
  tenant: string;
  traceparent?: string;
  /** Null when the withdrawal overtook the request: nobody is ever asked. */
  subject: ApprovalSubject | null;
  status: Approval['status'];
  decision: Decision | null;
  createdAt: number;
  expiresAt: number | null;
  closedAt: number | null;
}

type Command = ApprovalCommand & { traceparent?: string };
export type ApprovalInput = Command | { type: 'decide'; decision: Decision };

/** This row alone decides between a decision, expiry and withdrawal. */
export const approvalMachine: RowMachine<ApprovalRow, ApprovalInput> = {
  name: 'approvals',
  format: 1,

  decide(row, input, at) {
    if (!row) return input.type === 'tick' || input.type === 'decide' ? [] : [created(input, at)];
    if (row.status !== 'pending') return [];
    const closedAt = at.now;
    // Before all else, so that a decision cannot slip in while the sweeper is late.
    if (closedAt >= (row.expiresAt ?? Infinity)) return [{ ...row, status: 'expired', closedAt }];
    if (input.type === 'decide')
      return [{ ...row, status: 'decided', decision: input.decision, closedAt }];
    return input.type === 'approval.withdraw' ? [{ ...row, status: 'withdrawn', closedAt }] : [];
  },

  owed,
  reply: (row, { type }) => (row && type !== 'tick' && type !== 'decide' ? owed(row) : []),
  dueAt: ({ status, expiresAt }) => (status === 'pending' ? expiresAt : null),
};

function created(command: Command, { tenant, now }: Moment): ApprovalRow {
  const { id, runId, kind, callId, traceparent } = command;
  const row = { tenant, id, runId, kind, callId, traceparent, decision: null, createdAt: now };
  if (command.type === 'approval.withdraw') {
    return { ...row, subject: null, status: 'withdrawn', expiresAt: null, closedAt: now };
  }
  const { subject } = command;
  const expiresAt = subject.stoppedBy
    ? now + Math.ceil(subject.stoppedBy.expiresInSeconds * 1000)
    : null;
  return { ...row, subject, status: 'pending', expiresAt, closedAt: null };
}

function owed(row: ApprovalRow): Outgoing[] {
  const { id, runId, callId, status, decision } = row;
  if (status === 'pending') return spansOf(row);
  const closed = { type: 'approval.closed', id, runId, callId, status, decision } as const;
  return [commandTo(row.kind === 'tool_call' ? 'runs' : 'tools', row, closed), ...spansOf(row)];
}

function spansOf(row: ApprovalRow): Outgoing[] {
  if (!row.subject) return [];
  const span = spanAt(placeSpan(row.traceparent, row.id), 'approval-service', {
    name: `${row.kind === 'tool_call' ? 'approval' : row.kind} ${row.subject.tool}`,
    start: row.createdAt,
    end: row.closedAt,
    attributes: {
      [ATTRIBUTE.tool]: row.subject.tool,
      [ATTRIBUTE.toolCall]: row.subject.callId,
      [ATTRIBUTE.outcome]: row.decision?.decision ?? row.status,
    },
  });
  return [spansTo(row, [span])];
}
