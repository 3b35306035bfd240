import type { Run, Wait } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useGet, useMay } from '../../api/queries.ts';
import { at, post } from '../../api/request.ts';
import { moment } from '../../ui/formats.ts';
import { Form } from '../../ui/forms.tsx';
import { Card } from '../../ui/layout.tsx';
import { SchemaFields, useEdits } from '../../ui/schema-form.tsx';
import { RunLink, Value, When } from '../../ui/values.tsx';
import { useUnserved } from '../overview/health.tsx';

interface QuestionProps {
  run: Run;
  wait: Wait;
  isOpen: boolean;
  onBegun(): void;
  onLeft(): void;
}

function Question({ run, wait, isOpen, onBegun, onLeft }: QuestionProps): ReactNode {
  const { questionId, question, schema } = wait;
  const edits = useEdits(schema ?? { type: 'string' }, undefined, 'Answer');
  const mayAnswer = useMay('developer', 'caller', 'approver');
  const { runId, until } = wait;
  const child = useGet<Run>(
    at`/v1/runs/${runId ?? ''}`,
    {},
    { everyMs: false, isWanted: Boolean(runId) },
  );
  const asker = runId ? (child.data?.agent ?? 'A child') : run.agent;
  const facts = (
    <span className="quiet">
      {runId && <RunLink id={runId} />}{' '}
      {until && (
        <>
          until <When time={until} />
        </>
      )}
    </span>
  );
  return (
    <Card title={`${asker} asks`} actions={facts}>
      <div className="stack padded" onChange={onBegun}>
        <Value of={question} isWhole />
        {mayAnswer && (
          <Form
            submit="Send the answer"
            onDone={onLeft}
            onCancel={isOpen ? undefined : onLeft}
            act={() =>
              post(at`/v1/runs/${run.id}/answers`, { questionId, answer: edits.finished() })
            }
          >
            <SchemaFields edits={edits} />
            {!isOpen && <div className="notice warn">This question is no longer open.</div>}
          </Form>
        )}
      </div>
    </Card>
  );
}

function textOf({ kind, tool, name, until, reason }: Wait): string | undefined {
  const texts: Partial<Record<Wait['kind'], string>> = {
    approval: `${tool ?? 'A call'} waits for approval.`,
    outcome_unknown: `Nobody knows whether ${tool ?? 'a call'} took effect.`,
    confirmation: `${tool ?? 'A call'} waits for the run's user to confirm.`,
    outage: 'No model answers. It will try again.',
    pause: 'A pause holds it back.',
    thread: 'It waits for its turn on the thread.',
    client: until && `It waits for its client's next request, until ${moment(until)}.`,
    later: until && `${tool} finishes later. Its result is due by ${moment(until)}.`,
    old_code: `It waits for a worker with the code that it began with. ${reason}`,
    event: `It waits for the event ${name}.`,
    sleep: until && `It sleeps until ${moment(until)}.`,
  };
  return texts[kind];
}

export function Waits({ run }: { run: Run }): ReactNode {
  // A question with half an answer stays on the page when somebody else answers it.
  const [begun, setBegun] = useState<Wait[]>([]);
  const without = (wait: Wait, waits: Wait[]): Wait[] =>
    waits.filter(({ questionId }) => questionId !== wait.questionId);
  const closed = begun.filter((wait) =>
    run.waitingFor.every(({ questionId }) => questionId !== wait.questionId),
  );
  const tools = new Set(
    run.waitingFor.flatMap(({ kind, tool }) => (kind === 'tool' && tool) || []),
  );
  const unserved = useUnserved(tools.size > 0).filter((tool) => tools.has(tool));
  return (
    <>
      {unserved.map((tool) => (
        <div key={tool} className="notice warn">
          No worker has asked for {tool} lately. Its call waits until one does.
        </div>
      ))}
      {run.unknownCalls?.map(({ callId, tool }) => (
        <div
          key={callId}
          className="notice bad"
        >{`A worker had ${tool} when the run stopped. It may have taken effect.`}</div>
      ))}
      {[...closed, ...run.waitingFor].map((wait, i) => {
        if (wait.kind === 'question')
          return (
            <Question
              key={wait.questionId}
              {...{ run, wait }}
              isOpen={!closed.includes(wait)}
              onBegun={() => setBegun((all) => [...without(wait, all), wait])}
              onLeft={() => setBegun((all) => without(wait, all))}
            />
          );
        const text = textOf(wait);
        return (
          text && (
            <div key={i} className="notice warn">
              <span>{text}</span>
              {wait.approvalId && <a href={at`#/approvals/${wait.approvalId}`}>Decide</a>}
            </div>
          )
        );
      })}
    </>
  );
}
