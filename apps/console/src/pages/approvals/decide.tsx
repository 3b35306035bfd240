import type { Approval } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { at, isRefusal, post, send } from '../../api/request.ts';
import { ActButton } from '../../ui/act-button.tsx';
import { Action } from '../../ui/dialog.tsx';
import { Field, Form } from '../../ui/forms.tsx';
import { announce } from '../../ui/notices.tsx';
import { SchemaFields, useEdits } from '../../ui/schema-form.tsx';
import { textOrJsonOf } from '../../ui/typed.ts';
import { Changes, changesBetween } from '../../ui/values.tsx';

const DECIDED = {
  approve: 'approved this call',
  modify: 'approved this call with changes',
  reject: 'rejected this call',
  succeeded: 'recorded that this call took effect',
  failed: 'recorded that this call took no effect',
  retry: 'had this call run again',
};

/** What has overtaken a decision on the call as it was seen. */
function changeSince(seen: Approval, now: Approval): string | undefined {
  const who = now.votes.at(-1)?.by.name ?? 'Somebody';
  if (now.decision) return `${who} has already ${DECIDED[now.decision.decision]}.`;
  if (now.status !== 'pending') return `This approval is ${now.status}.`;
  return now.digest === seen.digest
    ? undefined
    : `${who} has changed the arguments. Read them again.`;
}

/** Each decision carries the digest of the arguments that were seen, so a change in between refuses it. */
async function decide(seen: Approval, decision: object): Promise<void> {
  const path = at`/v1/approvals/${seen.id}`;
  try {
    const now = await post<Approval>(`${path}/decision`, { ...decision, digest: seen.digest });
    if (now.status === 'pending')
      announce({ tone: 'warn', text: `You have voted. ${seen.tool} still waits for others.` });
  } catch (error) {
    if (!isRefusal(error, 409)) throw error;
    const change = changeSince(seen, await send<Approval>('GET', path).catch(() => seen));
    throw change ? new Error(`Your decision was not recorded. ${change}`) : error;
  }
}

function Edit({
  seen,
  now,
  onClose,
}: {
  seen: Approval;
  now: Approval;
  onClose(): void;
}): ReactNode {
  const edits = useEdits(seen.inputSchema, seen.arguments);
  const change = changeSince(seen, now);
  return (
    <Form
      submit="Approve with changes"
      onCancel={onClose}
      onDone={onClose}
      act={({ text }) => {
        const edited = edits.finished();
        // An edit cancels the votes so far, so one that changes nothing is a plain approval.
        const isSame = changesBetween(seen.arguments, edited).length === 0;
        const decision = isSame
          ? { decision: 'approve' }
          : { decision: 'modify', arguments: edited };
        return decide(seen, { ...decision, reason: text('reason') });
      }}
    >
      <SchemaFields edits={edits} />
      <div aria-live="polite">
        <h3>Your changes</h3>
        {edits.fault ? (
          <p className="text quiet">{edits.fault}</p>
        ) : (
          <Changes of={changesBetween(seen.arguments, edits.value)} />
        )}
      </div>
      <Field label="Reason" name="reason" hint="Optional. It goes into the audit trail." />
      {change && <div className="notice warn">{change}</div>}
    </Form>
  );
}

function Resolve({ approval }: { approval: Approval }): ReactNode {
  return (
    <div className="row buttons">
      <Action
        label="It took effect"
        title="The call took effect"
        submit="Record it"
        act={({ text }) =>
          decide(approval, {
            decision: 'succeeded',
            result: textOrJsonOf('Result', text('result') ?? ''),
          })
        }
      >
        <Field
          label="Result"
          name="result"
          rows={3}
          required
          hint="Text or JSON. The model is told it."
        />
      </Action>
      <Action
        label="It did not"
        title="The call took no effect"
        submit="Record it"
        act={({ text }) => decide(approval, { decision: 'failed', reason: text('reason') })}
      >
        <Field label="Reason" name="reason" required />
      </Action>
      <Action
        label="Run it again"
        title="Run it again?"
        tone="danger"
        act={() => decide(approval, { decision: 'retry' })}
      >
        <p>If it did take effect, it may do so twice.</p>
      </Action>
    </div>
  );
}

export function Decide({ approval }: { approval: Approval }): ReactNode {
  // An edit stays with the call that it began on, whatever others do meanwhile.
  const [seen, setSeen] = useState<Approval>();
  if (seen) return <Edit seen={seen} now={approval} onClose={() => setSeen(undefined)} />;
  if (approval.status !== 'pending') return null;
  if (approval.kind === 'outcome_unknown') return <Resolve approval={approval} />;
  const others = (
    <>
      <ActButton isHarmless onPress={() => setSeen(approval)}>
        Edit
      </ActButton>
      <Action
        label="Reject"
        title={`Reject ${approval.tool}`}
        tone="danger"
        act={({ text }) => decide(approval, { decision: 'reject', reason: text('reason') })}
      >
        <Field label="Reason" name="reason" rows={2} required hint="The model is told it." />
      </Action>
    </>
  );
  return (
    // Other arguments get a new button, which takes no press that was meant for the old.
    <Form
      key={approval.digest}
      submit="Approve"
      act={() => decide(approval, { decision: 'approve' })}
      beside={others}
    />
  );
}
