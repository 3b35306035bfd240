import { BelayError } from '@belay/messages';
import { digestOf } from '@belay/rules';
import type { Next } from '../events.ts';
import type { FromOutside } from '../inputs.ts';
import { type ActiveRun, isCalledOff } from '../state.ts';
import {
  type AskedCall,
  askedCallsOf,
  type Closing,
  onApprovalClosed,
} from './decide-approvals.ts';

// A confirmation is an approval that only the run's user can give. It is in no inbox, so the
// run's own journal decides between the answer, expiry and withdrawal.

function close(
  run: ActiveRun,
  call: AskedCall,
  how: Partial<Closing> & Pick<Closing, 'status'>,
): Next[] {
  const { approvalId: id, by: requirements } = call;
  const digest = digestOf(call.arguments);
  const unanswered = { decision: null, approvers: [] };
  return onApprovalClosed(run, {
    type: 'approval.closed',
    id,
    requirements,
    digest,
    ...unanswered,
    ...how,
  });
}

/** Undefined if the answer is to no open confirmation. */
export function onConfirmation(
  run: ActiveRun,
  { questionId, answer, by, mark }: FromOutside & { type: 'answer' },
  now: number,
): Next[] | undefined {
  const call = askedCallsOf(run).find(
    ({ approvalId, until = 0 }) => approvalId === questionId && now < until,
  );
  if (!call) return undefined;
  if (by.via !== 'user' || by.name !== run.head.user)
    throw new BelayError(
      'forbidden',
      "Only the run's own user can confirm this. Use that user's token.",
    );
  const decision: Closing['decision'] =
    answer === true
      ? { decision: 'approve' }
      : { decision: 'reject', reason: 'The user declined this call.' };
  return close(run, call, { status: 'decided', decision, approvers: [by.name], by, mark });
}

export function endOfAConfirmation(run: ActiveRun, now: number): Next[] | undefined {
  const call = askedCallsOf(run).find(
    (one) => one.until !== undefined && (now >= one.until || isCalledOff(run, one)),
  );
  return call && close(run, call, { status: isCalledOff(run, call) ? 'withdrawn' : 'expired' });
}
