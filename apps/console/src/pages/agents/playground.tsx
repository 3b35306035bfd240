import type { Run, SavedAgent } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useGet } from '../../api/queries.ts';
import { at, postOnce } from '../../api/request.ts';
import { useRunStream } from '../../api/run-stream.ts';
import { Check, Field, type Filled, Form } from '../../ui/forms.tsx';
import { Card } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { jsonOf, textOrJsonOf, withLineEndsOf } from '../../ui/typed.ts';
import { RunLink } from '../../ui/values.tsx';
import { Conversation } from '../runs/conversation.tsx';
import { Waits } from '../runs/waits.tsx';
import { ModelField } from './model-field.tsx';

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
  { text, word, list }: Filled,
): object {
  const [input = '', models] = [text('input'), list('models')];
  const instructions = withLineEndsOf(definition.instructions, text('instructions') ?? '');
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
    instructions: instructions === definition.instructions ? undefined : instructions,
    stubs: definition.tools.flatMap(({ name: tool }) => {
      const result = text(`stub ${tool}`);
      return result ? { tool, result: textOrJsonOf(`What ${tool} gives`, result) } : [];
    }),
  };
}

export function Playground(agent: SavedAgent): ReactNode {
  const [runId, setRunId] = useState<string>();
  const { definition } = agent;
  const start = async (filled: Filled): Promise<void> =>
    setRunId((await postOnce<Run>('/v1/trials', requestOf(agent, filled))).id);
  return (
    <div className="halves">
      <Card title="Try it">
        <div className="padded">
          <Form submit="Run" act={start}>
            <Field label="Input" name="input" rows={3} required />
            <Check
              label="The input is JSON"
              name="isJson"
              defaultChecked={definition.input?.schema?.type === 'object'}
            />
            <ModelField chain={definition.models} />
            <Field
              label="Instructions"
              name="instructions"
              rows={5}
              defaultValue={definition.instructions}
              hint="A change here is not saved."
            />
            {definition.tools.map(({ name, readOnly }) => (
              <div key={name} className="well stack">
                <Field
                  label={`What ${name} gives`}
                  name={`stub ${name}`}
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
                <Field label="User" name="user" />
                <Field
                  label="Context"
                  name="Context"
                  rows={2}
                  hint="A JSON object, for tools and rules."
                />
                <Field
                  label="Variables"
                  name="Variables"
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
