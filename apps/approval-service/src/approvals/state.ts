import {
  type Actor,
  type Approval,
  type ApprovalRef,
  type ApprovalSubject,
  canonicalJson,
  type Decision,
  type Requirement,
  type Vote,
} from '@belay/messages';

export interface ApprovalRow extends ApprovalRef {
  tenant: string;
  traceparent?: string;
  /** Null when the withdrawal overtook the request, so that nobody is ever asked, and once it is erased. */
  subject: ApprovalSubject | null;
  status: Approval['status'];
  /** Those of the subject, and those that changed arguments have added. */
  requirements: Requirement[];
  /** When changed arguments added a requirement, by its id. */
  addedAt: Record<string, number>;
  /** When each requirement was escalated, by its id. */
  escalatedAt: Record<string, number>;
  /** All of them, also those for arguments that have since been changed. */
  votes: Vote[];
  decision: Decision | null;
  createdAt: number;
  expiresAt: number | null;
  closedAt: number | null;
}

type Modification = Vote & { decision: { decision: 'modify' } };

export function lastModification({ votes }: ApprovalRow): Modification | undefined {
  return votes.findLast((vote): vote is Modification => vote.decision.decision === 'modify');
}

export function argumentsOf(row: ApprovalRow): Record<string, unknown> {
  return lastModification(row)?.decision.arguments ?? row.subject?.arguments ?? {};
}

/** Issuers and callers differ in how they spell one address, so letter case makes no new person. */
export function personOf(name: string): string {
  return name.normalize('NFKC').toUpperCase().toLowerCase();
}

/** These let the call run, and so must meet the requirements. One of any other closes the approval. */
export function isAye({ decision }: Decision): boolean {
  return decision === 'approve' || decision === 'modify' || decision === 'retry';
}

/** A modification restarts the quorum, and is its first vote. */
export function standingVotes(row: ApprovalRow): Vote[] {
  const modification = lastModification(row);
  return row.votes.slice(modification ? row.votes.indexOf(modification) : 0);
}

export function standingVotesOf(row: ApprovalRow, { name }: Actor): Vote[] {
  return standingVotes(row).filter(({ by }) => personOf(by.name) === personOf(name));
}

/** Another person's decision is never the same one, since it would not be on record. */
export function repeatsVote(row: ApprovalRow, actor: Actor, decision: Decision): boolean {
  return standingVotesOf(row, actor).some(
    (vote) => canonicalJson(vote.decision) === canonicalJson(decision),
  );
}
