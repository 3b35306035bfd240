import type { PolicyTest, TenantPolicy } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useGet, useMay } from '../../api/queries.ts';
import { isRefusal, post, send } from '../../api/request.ts';
import { Action } from '../../ui/dialog.tsx';
import { Check, Field, type Filled, Form, listIn } from '../../ui/forms.tsx';
import { Card, Facts, Page } from '../../ui/layout.tsx';
import { announce } from '../../ui/notices.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { Badge } from '../../ui/values.tsx';
import { Limits } from './limits.tsx';
import { draftOf, RuleFields, ruleOf } from './rule-fields.tsx';
import { summaryOf, TestResult } from './test-result.tsx';

async function save(seen: TenantPolicy, policy: object, { text }: Filled): Promise<void> {
  const body = { ...policy, replaces: seen, force: Boolean(text('force')) };
  await send('PUT', '/v1/policy', { body }).catch((error: unknown) => {
    if (!isRefusal(error, 409)) throw error;
    throw new Error(
      'Nothing was saved. Somebody has changed the policy since you began. Discard your draft, and edit it as it is now.',
    );
  });
  announce({ text: 'The policy is saved, and holds now.' });
}

/** It can be saved only as it was last tested. */
function Editor({ seen, onClose }: { seen: TenantPolicy; onClose(): void }): ReactNode {
  const [drafts, setDrafts] = useState(() => seen.rules.map(draftOf));
  const [models, setModels] = useState(seen.models?.join(', ') ?? '');
  const [tested, setTested] = useState<{ drafts: unknown; rules: object[]; result: PolicyTest }>();
  const current = tested?.drafts === drafts ? tested : undefined;
  // An empty list allows no model, and an empty field must not turn that into all of them.
  const allowed = models.trim() ? listIn(models) : seen.models?.length === 0 ? [] : undefined;
  async function test(): Promise<void> {
    const rules = drafts.map(ruleOf);
    setTested({ drafts, rules, result: await post('/v1/policy/test', { tenantRules: rules }) });
  }
  const changesModels = allowed?.join() !== seen.models?.join();
  const saving = useMay() && current && (
    <Action
      label="Save"
      title="Save the policy?"
      tone="primary"
      act={(filled) => save(seen, { rules: current.rules, models: allowed }, filled).then(onClose)}
    >
      <p>It holds at once for every agent, and for open runs too. {summaryOf(current.result)}</p>
      {changesModels && (
        <div className="notice warn">{`The allowed models change too, which the test does not cover. They will be: ${allowed?.join(', ') ?? 'all'}.`}</div>
      )}
      <Check label="Take a tool's name even if it looks like a slip" name="force" />
    </Action>
  );
  return (
    <>
      <Card title="Draft" actions={<button onClick={onClose}>Discard</button>}>
        <div className="padded">
          <Form
            submit="Test on past calls"
            tone={current ? 'plain' : 'primary'}
            isHarmless
            act={test}
            beside={saving}
          >
            <RuleFields drafts={drafts} onChange={setDrafts} />
            <Field
              label="Allowed models"
              hint={`Names or patterns, with commas between. If it is empty, ${seen.models?.length === 0 ? 'none is' : 'all are'} allowed. The test does not cover this.`}
              value={models}
              onChange={({ target }: { target: { value: string } }) => setModels(target.value)}
            />
          </Form>
        </div>
      </Card>
      {current && <TestResult {...current.result} />}
    </>
  );
}

function Rules({
  policy: { rules, models },
  actions,
}: {
  policy: TenantPolicy;
  actions: ReactNode;
}): ReactNode {
  return (
    <Card title="The tenant's rules" actions={actions}>
      <Table
        label="Rules"
        items={rules}
        keyOf={(rule) => rules.indexOf(rule)}
        empty={<Empty title="The tenant has no rule">Only each agent's own rules hold.</Empty>}
        columns={{
          Name: ({ name }) => name,
          Tool: ({ tool }) => <span className="mono">{tool}</span>,
          '~When': ({ when = 'always' }) => <div className="mono text">{when}</div>,
          Action: ({ action }) => <Badge of={action} />,
          Who: ({ action, approvers, quorum = 1 }) =>
            action === 'require_approval' &&
            `${quorum} of ${approvers?.join(', ') ?? 'the approvers'}`,
        }}
      />
      <div className="padded">
        <Facts of={{ 'Allowed models': models ? models.join(', ') || 'None' : 'All' }} />
      </div>
    </Card>
  );
}

export function PolicyPage(): ReactNode {
  const query = useGet<TenantPolicy>('/v1/policy');
  // A draft stays with the policy that it began on, whatever others do meanwhile.
  const [seen, setSeen] = useState<TenantPolicy>();
  const [mayTest, maySave] = [useMay('developer'), useMay()];
  return (
    <Page title="Policy">
      {seen ? (
        <Editor seen={seen} onClose={() => setSeen(undefined)} />
      ) : (
        <Loaded query={query}>
          {(policy) => (
            <Rules
              policy={policy}
              actions={
                mayTest && (
                  <button onClick={() => setSeen(policy)}>
                    {maySave ? 'Edit' : 'Try a change'}
                  </button>
                )
              }
            />
          )}
        </Loaded>
      )}
      <Limits />
    </Page>
  );
}
