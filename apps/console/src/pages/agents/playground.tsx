import type { Run, SavedAgent, ToolDefinition } from '@belay/messages';
import { type FormEvent, type ReactNode } from 'react';
import { useGet } from '../../api/queries.ts';
import { at, postOnce } from '../../api/request.ts';
import { useRunStream } from '../../api/run-stream.ts';
import { sessionMark } from '../../api/session.ts';
import { setQuery, useAddressQuery } from '../../ui/address.ts';
import { Check, Field, type Filled, Form } from '../../ui/forms.tsx';
import { Card } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { jsonOf, textOrJsonOf, withLineEndsOf } from '../../ui/typed.ts';
import { RunLink } from '../../ui/values.tsx';
import { Conversation } from '../runs/conversation.tsx';
import { Waits } from '../runs/waits.tsx';
import { ModelField } from './model-field.tsx';
import { useTeamTools } from './team-tools.ts';

/** What was typed for each version of an agent, until the console is closed. A tick on "Really run" is not restored. */
const drafts = new Map<string, Record<string, string>>();

const isWorkflow = ({ steps, body }: SavedAgent['definition']): boolean => Boolean(steps ?? body);

function Trial({ id }: { id: string }): ReactNode {
  const { data: run } = useGet<Run>(at`/v1/runs/${id}`, {}, { everyMs: 2000 });
  return (
    <div className="stack">
      {run && <Waits run={run} />}
      <Card title="Trial" actions={<RunLink id={id} />}>
        <Conversation stream={useRunStream(id)} />
      </Card>
    </div>
  );
}

function requestOf(
  { name, version, definition }: SavedAgent,
  tools: ToolDefinition[],
  { text, word, list }: Filled,
): object {
  const [input = '', models] = [text('input'), list('models')];
  const instructions = withLineEndsOf(definition.instructions, text('instructions') ?? '');
  const isAsSaved = isWorkflow(definition) || instructions === definition.instructions;
  const [context, variables] = ['Context', 'Variables'].map(
    (label) => word(label) && jsonOf(label, text(label) ?? ''),
  );
  return {
    agent: name,
    agentVersion: version,
    context,
    variables,
    user: word('user'),
    liveTools: list('live'),
    input: text('isJson') ? jsonOf('Input', input) : input,
    // Only what differs, so that a trial of the saved agent counts as that version's.
    models: models?.join() === definition.models.join() ? undefined : models,
    instructions: isAsSaved ? undefined : instructions,
    stubs: tools.flatMap(({ name: tool }) => {
      const result = text(`stub ${tool}`);
      return result ? { tool, result: textOrJsonOf(`What ${tool} gives`, result) } : [];
    }),
  };
}

export function Playground(agent: SavedAgent): ReactNode {
  const { trial: runId } = useAddressQuery();
  const { definition } = agent;
  const tools = useTeamTools(agent);
  const draftKey = `${sessionMark()} ${agent.name} ${agent.version}`;
  const draft = drafts.get(draftKey) ?? {};
  function keep({ target }: FormEvent): void {
    const { name, type, value, checked } = target as HTMLInputElement;
    const typed = type === 'checkbox' ? String(checked) : value;
    drafts.set(draftKey, { ...drafts.get(draftKey), [name]: typed });
  }
  const start = async (filled: Filled): Promise<void> =>
    setQuery({ trial: (await postOnce<Run>('/v1/trials', requestOf(agent, tools, filled))).id });
  return (
    <div className="halves">
      <Card title="Try it">
        <div className="padded" onChange={keep}>
          <Form submit="Run" act={start}>
            <Field label="Input" name="input" rows={3} required defaultValue={draft.input} />
            <Check
              label="The input is JSON"
              name="isJson"
              defaultChecked={
                draft.isJson ? draft.isJson === 'true' : definition.input?.schema?.type === 'object'
              }
            />
            {!isWorkflow(definition) && (
              <>
                <ModelField
                  chain={draft.models === undefined ? definition.models : [draft.models]}
                />
                <Field
                  label="Instructions"
                  name="instructions"
                  rows={5}
                  defaultValue={draft.instructions ?? definition.instructions}
                  hint="A change here is not saved."
                />
              </>
            )}
            {tools.map(({ name, readOnly }) => (
              <div key={name} className="well stack">
                <Field
                  label={`What ${name} gives`}
                  name={`stub ${name}`}
                  defaultValue={draft[`stub ${name}`]}
                  hint="Text or JSON. With none, its calls fail."
                />
                <Check
                  label={`Really run ${name}, ${readOnly ? 'which only reads' : 'with its effects'}`}
                  name="live"
                  value={name}
                />
              </div>
            ))}
            <details open={Boolean(definition.variables)}>
              <summary>User, context and variables</summary>
              <div className="stack">
                <Field label="User" name="user" defaultValue={draft.user} />
                <Field
                  label="Context"
                  name="Context"
                  defaultValue={draft.Context}
                  rows={2}
                  hint="A JSON object, for tools and rules."
                />
                <Field
                  label="Variables"
                  name="Variables"
                  defaultValue={draft.Variables}
                  rows={2}
                  hint="A JSON object, for the instructions."
                />
              </div>
            </details>
          </Form>
        </div>
      </Card>
      {runId ? (
        <Trial key={runId} id={runId} />
      ) : (
        <Empty title="Nothing has run yet">
          The model is real, and is paid for. Tools are stubbed unless you say otherwise.
        </Empty>
      )}
    </div>
  );
}
