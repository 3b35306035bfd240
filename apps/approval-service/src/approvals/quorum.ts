import { BelayError, type Requirement, type Vote } from '@belay/messages';
import { type ApprovalRow, isAye, personOf, standingVotes } from './state.ts';

type Voter = Pick<Vote, 'by' | 'groups'>;

/** Undefined when any approver will do. */
function groupsOf(
  { escalatedAt }: ApprovalRow,
  { id, approvers, escalate }: Requirement,
): string[] | undefined {
  return approvers && [...approvers, ...((id in escalatedAt && escalate?.to) || [])];
}

function isAsked(row: ApprovalRow, requirement: Requirement, { groups }: Voter): boolean {
  return groupsOf(row, requirement)?.some((group) => groups.includes(group)) ?? true;
}

function counts(row: ApprovalRow, requirement: Requirement, voter: Voter): boolean {
  const isStarter = row.subject?.starters.map(personOf).includes(personOf(voter.by.name));
  return isAsked(row, requirement, voter) && !(requirement.excludeStarter && isStarter);
}

/** How many more people must agree. */
export function missingFor(row: ApprovalRow, requirement: Requirement): number {
  const ayes = standingVotes(row).filter(
    (vote) => isAye(vote.decision) && counts(row, requirement, vote),
  );
  const people = new Set(ayes.map(({ by }) => personOf(by.name)));
  return Math.max(0, (requirement.quorum ?? 1) - people.size);
}

export function namedGroups(requirements: Requirement[]): string[] {
  return requirements.flatMap(({ approvers = [], escalate }) => [
    ...approvers,
    ...(escalate?.to ?? []),
  ]);
}

/** No role stands in for a group. Whoever started the run may still say no. */
export function requireSay(row: ApprovalRow, vote: Vote): void {
  const { requirements } = row;
  const isReport = row.kind === 'outcome_unknown' && !isAye(vote.decision);
  if (requirements.length === 0 || isReport) return;
  if (!requirements.some((requirement) => isAsked(row, requirement, vote))) {
    const groups = new Set(requirements.flatMap((requirement) => groupsOf(row, requirement) ?? []));
    throw new BelayError(
      'forbidden',
      `This needs somebody of the group ${[...groups].join(' or ')}.`,
    );
  }
  if (vote.decision.decision === 'reject') return;
  if (!requirements.some((requirement) => counts(row, requirement, vote)))
    throw new BelayError(
      'forbidden',
      'You started this run, or it runs for you. Ask somebody else.',
    );
}
