import type { Approval, Run } from '@belay/messages';
import type { ReactNode } from 'react';
import { useGet, useMay } from '../../api/queries.ts';
import { at } from '../../api/request.ts';
import { useRunStream } from '../../api/run-stream.ts';
import { Card, Facts } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import {
  Badge,
  Changes,
  changesBetween,
  Fields,
  RunLink,
  UserLink,
  When,
} from '../../ui/values.tsx';
import { PausesOver } from '../overview/pauses.tsx';
import { Conversation } from '../runs/conversation.tsx';
import { Decide } from './decide.tsx';

export const LIVE_MS = 2000;

export const stateOf = ({ decision, status, kind }: Approval): string =>
  decision?.decision ?? (status === 'pending' && kind === 'outcome_unknown' ? kind : status);

function Why({ approval: { reason, requirements, status } }: { approval: Approval }): ReactNode {
  const lacking = requirements.filter(
    ({ missing, quorum = 1, approvers }) => missing > 0 && (quorum > 1 || approvers),
  );
  return (
    <div className={status === 'pending' ? 'notice warn' : 'notice'}>
      <div>
        <div className="text">{reason}</div>
        {status === 'pending' &&
          lacking.map(({ id, rule, missing, approvers, escalate, escalated }) => {
            const groups = approvers && [...approvers, ...((escalated && escalate?.to) || [])];
            return (
              <div
                key={id}
              >{`${rule} needs ${missing} more${groups ? ` of ${groups.join(', ')}` : ''}.`}</div>
            );
          })}
      </div>
    </div>
  );
}

/** An edit starts the count again, and a vote is only a vote until the approval is decided by it. */
function Votes({ approval: { votes, decision: closing } }: { approval: Approval }): ReactNode {
  const lastEdit = votes.findLastIndex(({ decision }) => decision.decision === 'modify');
  const hasPassed = ['approve', 'modify', 'retry'].includes(closing?.decision ?? '');
  return votes.map(({ by, at: time, decision: { decision, reason } }, i) => {
    const isCancelled = i < lastEdit;
    const isDecisive = closing && !isCancelled && (hasPassed || i === votes.length - 1);
    return (
      <p key={i} className="text">
        <Badge of={isDecisive ? decision : isCancelled ? 'cancelled_vote' : 'vote'} />{' '}
        {!isDecisive && `to ${decision} `}by {by.name}, <When time={time} />
        {reason && `: ${reason}`}
        {isCancelled && <span className="quiet"> (the arguments were changed since)</span>}
      </p>
    );
  });
}

function Call({ approval }: { approval: Approval }): ReactNode {
  const { tool, agent, runId, via, createdAt, expiresAt, status, proposedArguments, closedAt } =
    approval;
  const agents = [...(via ?? []).map((above) => above.agent), agent];
  // The approval of a lost result does not know its user.
  const isWanted = approval.kind === 'outcome_unknown';
  const run = useGet<Run>(at`/v1/runs/${runId}`, {}, { everyMs: false, isWanted }).data;
  const user = approval.user ?? run?.user;
  const mayDecide = useMay('approver');
  return (
    <Card
      title={tool}
      actions={
        <span role="status">
          <Badge of={stateOf(approval)} />
        </span>
      }
    >
      <div className="stack padded">
        <Why approval={approval} />
        <div className="well">
          <Fields of={approval.arguments} isWhole />
        </div>
        {proposedArguments && (
          <div>
            <h3>Changed from what the model proposed</h3>
            <Changes of={changesBetween(proposedArguments, approval.arguments)} />
          </div>
        )}
        <Votes approval={approval} />
        {status === 'pending' && <PausesOver agents={agents} tool={tool} />}
        {mayDecide ? (
          <Decide approval={approval} />
        ) : (
          status === 'pending' && <p className="quiet">Only an approver can decide.</p>
        )}
        <Facts
          of={{
            Agent: agents.join(' → '),
            User: user && <UserLink name={user} />,
            Run: <RunLink id={runId} />,
            Asked: <When time={createdAt} />,
            Expires: status === 'pending' && expiresAt && <When time={expiresAt} />,
            Expired: status === 'expired' && expiresAt && <When time={expiresAt} />,
            Withdrawn: status === 'withdrawn' && closedAt && <When time={closedAt} />,
            'Idempotency key': approval.kind === 'outcome_unknown' && (
              <span className="mono secret">{approval.callId}</span>
            ),
          }}
        />
      </div>
    </Card>
  );
}

function SoFar({ runId }: { runId: string }): ReactNode {
  return (
    <Card title="Conversation so far">
      <Conversation stream={useRunStream(runId)} />
    </Card>
  );
}

export function ApprovalDetail({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useGet<Approval>(at`/v1/approvals/${id}`, {}, { everyMs: LIVE_MS })}>
      {(approval) => (
        <>
          <Call approval={approval} />
          <SoFar runId={approval.runId} />
        </>
      )}
    </Loaded>
  );
}
