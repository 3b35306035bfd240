import type { ApiKey, NewKey, Role } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { itemsOf, useCaller, usePages } from '../api/queries.ts';
import { at, postOnce, send } from '../api/request.ts';
import { Action } from '../ui/dialog.tsx';
import { Check, Field, type Filled } from '../ui/forms.tsx';
import { Page } from '../ui/layout.tsx';
import { NamesField } from '../ui/name-fields.tsx';
import { startOf } from '../ui/periods.tsx';
import { Empty } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { Badge, When } from '../ui/values.tsx';

const ROLES: Record<Role, string> = {
  viewer: 'reads everything',
  approver: 'decides approvals',
  developer: 'saves and runs agents',
  caller: 'starts runs',
  worker: 'serves tools',
  admin: 'does all of this, and makes keys',
};

function NewKeyForm({ onMade }: { onMade(key: NewKey): void }): ReactNode {
  async function make({ word, list }: Filled): Promise<void> {
    const [roles = [], groups, agents, tools] = ['roles', 'groups', 'agents', 'tools'].map(list);
    const day = word('expiresAt');
    const dayAfter = startOf(day, 1);
    const expiresAt = dayAfter ? new Date(Date.parse(dayAfter) - 1).toISOString() : day;
    const bounds = { agents, tools, mcpServers: list('mcpServers'), expiresAt };
    const body = { name: word('name'), roles, groups, ...bounds };
    onMade(await postOnce('/v1/keys', body, 'requestId'));
  }
  return (
    <Action label="New key" title="New key" tone="primary" submit="Make the key" act={make}>
      <Field label="Name" name="name" required hint="Of the person or program that will hold it." />
      <fieldset>
        <legend>Roles</legend>
        {Object.entries(ROLES).map(([role, does]) => (
          <Check key={role} label={`${role}: ${does}`} name="roles" value={role} />
        ))}
      </fieldset>
      <Field
        label="Groups"
        name="groups"
        hint="For rules that name approvers. Put commas between them."
      />
      <NamesField kind="agent" label="Only these agents" name="agents" />
      <NamesField kind="tool" label="Only these tools" name="tools" hint="For a worker." />
      <Field
        label="MCP servers"
        name="mcpServers"
        hint="Those that a caller reaches through the gate. Put commas between them."
      />
      <Field
        label="Expires"
        name="expiresAt"
        type="date"
        hint="It works until the end of that day, where you are."
      />
    </Action>
  );
}

export function KeysPage(): ReactNode {
  const pages = usePages<ApiKey>('/v1/keys');
  const [made, setMade] = useState<NewKey>();
  const stateOf = ({ revokedAt, expiresAt = '' }: ApiKey): string =>
    revokedAt ? 'revoked' : Date.parse(expiresAt) < pages.dataUpdatedAt ? 'expired' : 'active';
  const { actor } = useCaller();
  const admins = itemsOf(pages).filter(
    (key) => key.roles.includes('admin') && stateOf(key) === 'active',
  );
  const isLastAdmin = (id: string): boolean => admins.length === 1 && admins[0]?.id === id;
  return (
    <Page title="Keys" actions={<NewKeyForm onMade={setMade} />}>
      {made && (
        <div className="notice warn" role="status">
          <div>
            <strong>Copy the key of {made.name} now. It is not shown again.</strong>
            <div className="mono text secret">{made.key}</div>
          </div>
          <button onClick={() => setMade(undefined)}>Done</button>
        </div>
      )}
      <div className="card">
        <PagedTable
          label="Keys"
          pages={pages}
          keyOf={({ id }) => id}
          empty={
            <Empty title="No keys yet">
              Give each person and program its own, so that the audit trail names them.
            </Empty>
          }
          columns={{
            Name: ({ name }) => name,
            Status: (key) => <Badge of={stateOf(key)} />,
            Roles: ({ roles }) => roles.join(', '),
            Groups: ({ groups }) => groups.join(', '),
            '~Held to': ({ agents = [], tools = [] }) => [...agents, ...tools].join(', '),
            Made: ({ createdAt }) => <When time={createdAt} />,
            Expires: ({ expiresAt }) => expiresAt && <When time={expiresAt} />,
            '>Actions': ({ id, name, revokedAt }) =>
              !revokedAt && (
                <Action
                  label="Revoke"
                  title={`Revoke the key of ${name}?`}
                  tone="danger"
                  act={() => send('DELETE', at`/v1/keys/${id}`)}
                >
                  <p>It stops working within seconds, for good.</p>
                  {id === actor.keyId && (
                    <div className="notice warn">
                      You are signed in with it, and will be signed out.
                    </div>
                  )}
                  {isLastAdmin(id) && (
                    <div className="notice bad">
                      <Check
                        label="No other admin's key is listed, so perhaps only the operator can make a new one. Revoke it all the same"
                        required
                      />
                    </div>
                  )}
                </Action>
              ),
          }}
        />
      </div>
    </Page>
  );
}
