import type { Erase, Moment, RowMachine } from '@belay/durable';
import { type ApprovalCommand, BelayError, type Caller } from '@belay/messages';
import type { Decision, Requirement, Vote } from '@belay/messages';
import { digestOf } from '@belay/rules';
import { idsOfRun } from '@belay/telemetry';
import { owed } from './owed.ts';
import { missingFor, namedGroups, requireSay } from './quorum.ts';
import {
  type ApprovalRow,
  argumentsOf,
  isAye,
  lastModification,
  repeatsVote,
  standingVotesOf,
} from './state.ts';

type Command = ApprovalCommand & { traceparent?: string };

interface Ballot {
  type: 'vote';
  caller: Pick<Caller, 'actor' | 'groups'>;
  decision: Decision;
  /** What the rules require of modified arguments. */
  required: Requirement[];
}

export type ApprovalInput = Command | Ballot | Erase;

/** This row alone decides between a decision, expiry and withdrawal. */
export const approvalMachine: RowMachine<ApprovalRow, ApprovalInput> = {
  name: 'approvals',
  format: 1,

  decide(before, input, at) {
    if (!before) return 'runId' in input ? [created(input, at)] : [];
    if (input.type === 'erase') return [erased(before, at.now)];
    if (before.status !== 'pending') return [];
    const closedAt = at.now;
    // Before all else, so that a decision cannot slip in while the sweeper is late.
    if (closedAt >= (before.expiresAt ?? Infinity))
      return [{ ...before, status: 'expired', closedAt }];
    if (input.type === 'approval.withdraw') return [{ ...before, status: 'withdrawn', closedAt }];
    const row = escalated(before, at.now);
    const next = input.type === 'vote' ? voted(row, input, at.now) : row;
    return next === before ? [] : [next];
  },

  about: idsOfRun,
  owed,
  reply: (row, input) => (row && 'runId' in input ? owed(row) : []),
  dueAt(row) {
    if (row.status !== 'pending') return null;
    return earliestOf([row.expiresAt, ...escalationsOf(row).map(([, time]) => time)]);
  },
};

function earliestOf(times: (number | null)[]): number | null {
  const set = times.filter((time) => time !== null);
  return set.length > 0 ? Math.min(...set) : null;
}

const expiriesOf = (requirements: Requirement[], now: number): number[] =>
  requirements.map(({ expiresInSeconds }) => now + Math.ceil(expiresInSeconds * 1000));

function created(command: Command, { tenant, now }: Moment): ApprovalRow {
  const { id, runId, kind, callId, traceparent } = command;
  const subject = command.type === 'approval.request' ? command.subject : null;
  const requirements = subject?.requirements ?? [];
  return {
    tenant,
    id,
    runId,
    kind,
    callId,
    traceparent,
    subject,
    requirements,
    status: subject ? 'pending' : 'withdrawn',
    addedAt: {},
    escalatedAt: {},
    votes: [],
    decision: null,
    createdAt: now,
    expiresAt: kind === 'tool_call' ? earliestOf(expiriesOf(requirements, now)) : null,
    closedAt: subject ? null : now,
  };
}

function erased(row: ApprovalRow, now: number): ApprovalRow {
  const empty = { subject: null, requirements: [], addedAt: {}, escalatedAt: {}, votes: [] };
  return { ...row, ...empty, status: 'withdrawn', decision: null, closedAt: row.closedAt ?? now };
}

/** When each requirement that is still open will be escalated. */
function escalationsOf(row: ApprovalRow): [id: string, time: number][] {
  return row.requirements.flatMap((requirement) => {
    const { id, escalate } = requirement;
    if (!escalate || id in row.escalatedAt || missingFor(row, requirement) === 0) return [];
    return [[id, (row.addedAt[id] ?? row.createdAt) + Math.ceil(escalate.afterSeconds * 1000)]];
  });
}

function escalated(row: ApprovalRow, now: number): ApprovalRow {
  const due = escalationsOf(row).filter(([, time]) => time <= now);
  if (due.length === 0) return row;
  return { ...row, escalatedAt: { ...row.escalatedAt, ...Object.fromEntries(due) } };
}

function requireCurrent(row: ApprovalRow, { decision, digest }: Decision): void {
  const isSafe = digest
    ? digest === digestOf(argumentsOf(row))
    : decision === 'reject' || !lastModification(row);
  if (isSafe) return;
  const cause = digest
    ? 'That digest is not of the present arguments.'
    : 'Somebody has changed the arguments.';
  throw new BelayError('conflict', `${cause} Read the approval again, and send its digest.`);
}

function voted(row: ApprovalRow, { caller, decision, required }: Ballot, now: number): ApprovalRow {
  if (repeatsVote(row, caller.actor, decision)) return row;
  requireCurrent(row, decision);

  const added = required.filter(({ id }) => row.requirements.every((one) => one.id !== id));
  const requirements = [...row.requirements, ...added];
  const vote: Vote = {
    by: caller.actor,
    groups: caller.groups.filter((group) => namedGroups(requirements).includes(group)),
    at: new Date(now).toISOString(),
    digest: digestOf(decision.decision === 'modify' ? decision.arguments : argumentsOf(row)),
    decision,
  };
  requireSay(row, vote);
  const hasVoted = standingVotesOf(row, caller.actor).length > 0;
  if (isAye(decision) && decision.decision !== 'modify' && hasVoted) return row;

  const next = {
    ...row,
    requirements,
    addedAt: { ...row.addedAt, ...Object.fromEntries(added.map(({ id }) => [id, now])) },
    expiresAt: earliestOf([row.expiresAt, ...expiriesOf(added, now)]),
    votes: [...row.votes, vote],
  };
  if (isAye(decision) && requirements.some((one) => missingFor(next, one) > 0)) return next;
  const closing = (isAye(decision) && lastModification(next)?.decision) || decision;
  return { ...next, status: 'decided', decision: closing, closedAt: now };
}
