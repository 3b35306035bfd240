import type { Page, Pause } from '@belay/messages';
import type { ReactNode } from 'react';
import { useCaller, useGet, useMay, useReadsTenant } from '../../api/queries.ts';
import { at, post, send } from '../../api/request.ts';
import { Action } from '../../ui/dialog.tsx';
import { Field, type Filled } from '../../ui/forms.tsx';
import { matches, NameField } from '../../ui/name-fields.tsx';
import { Fault } from '../../ui/states.tsx';
import { When } from '../../ui/values.tsx';

function pause({ text, word }: Filled): Promise<unknown> {
  const [agent, tool] = ['agent', 'tool'].map(word);
  const scope = (agent ?? tool) ? { agent, tool } : { tenant: true };
  return post('/v1/pauses', { ...scope, reason: text('reason'), force: Boolean(text('force')) });
}

export function PauseSwitch(): ReactNode {
  if (!useMay('developer', 'approver')) return null;
  return (
    <Action label="Pause" title="Pause" tone="danger" act={pause}>
      <p>
        Runs stop before their next call, and go on when the pause is lifted. With all agents and
        all tools, everything is paused.
      </p>
      <NameField kind="agent" label="Agent" name="agent" takesPatterns />
      <NameField kind="tool" label="Tool" name="tool" takesPatterns />
      <Field label="Reason" name="reason" />
    </Action>
  );
}

const scopeOf = ({ agent, tool }: Pause): string =>
  [tool && `the tool ${tool}`, agent && `the agent ${agent}`].filter(Boolean).join(' of ') ||
  'everything';

export function Pauses(): ReactNode {
  const { data, error } = useGet<Page<Pause>>('/v1/pauses');
  const { actor, roles } = useCaller();
  const mayPause = useMay('developer', 'approver');
  const mayLift = ({ by }: Pause): boolean =>
    by.via === 'operator'
      ? actor.via === 'operator'
      : roles.includes('admin') || (mayPause && by.name === actor.name);
  return (
    <>
      <Fault error={error} />
      {data?.items.map((one) => (
        <div key={one.id} className="notice warn" role="status">
          <span>
            <strong>Paused: {scopeOf(one)}.</strong> By {one.by.name}, <When time={one.at} />.{' '}
            {one.reason}
          </span>
          {mayLift(one) && (
            <Action
              label="Lift"
              title={`Lift the pause of ${scopeOf(one)}?`}
              act={() => send('DELETE', at`/v1/pauses/${one.id}`)}
            >
              <p>The calls that it holds back are made at once.</p>
            </Action>
          )}
        </div>
      ))}
    </>
  );
}

/** The pauses that would hold a call back, even once it is approved. */
export function PausesOver({ agents, tool }: { agents: string[]; tool: string }): ReactNode {
  const { data } = useGet<Page<Pause>>('/v1/pauses', {}, { isWanted: useReadsTenant() });
  return data?.items
    .filter((one) => matches(one.tool ?? '*', tool))
    .filter((one) => agents.some((agent) => matches(one.agent ?? '*', agent)))
    .map((one) => (
      <div key={one.id} className="notice warn">
        {one.by.name} has paused {scopeOf(one)}, so the call waits even if it is approved.{' '}
        {one.reason}
      </div>
    ));
}
