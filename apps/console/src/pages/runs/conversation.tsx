import type { KnownEvent, Page } from '@belay/messages';
import { type ReactNode, useMemo, useState } from 'react';
import { useGet } from '../../api/queries.ts';
import { at } from '../../api/request.ts';
import type { RunStream } from '../../api/run-stream.ts';
import { count, moment } from '../../ui/formats.ts';
import { Fault, Loading } from '../../ui/states.tsx';
import { Badge, Changes, changesBetween, Cost, Fields, RunLink, Value } from '../../ui/values.tsx';
import { type Call, type Entry, stateOfCall, storyOf } from './story.ts';

const SHOWN_ENTRIES = 200;
const EVENTS_IN_A_PAGE = 1000;

function Approvals({ call }: { call: Call }): ReactNode {
  return call.approvals.map(({ approvalId, rule, closed, arguments: asked }) => (
    <div key={approvalId} className="part">
      <p className="text">
        <a href={at`#/approvals/${approvalId}`}>Approval</a> by the rule <code>{rule}</code>{' '}
        {closed && <Badge of={closed.decision?.decision ?? closed.status} />}
        {closed?.approvers[0] && ` by ${closed.approvers.join(', ')}`}
        {closed?.decision?.reason && `: ${closed.decision.reason}`}
      </p>
      {closed?.decision?.decision === 'modify' && (
        <Changes of={changesBetween(asked, closed.decision.arguments)} />
      )}
    </div>
  ));
}

const VERBS: Record<string, string> = {
  true: 'confirmed',
  false: 'declined',
  undefined: 'did not confirm',
};

/** A person may have changed the call whose result this one took over. */
function TakenOver({
  call,
  from,
}: {
  call: Call;
  from: { runId: string; seq: number };
}): ReactNode {
  const { runId, seq } = from;
  const after = Math.max(0, seq - EVENTS_IN_A_PAGE);
  const query = { after, limit: seq - after };
  const { data } = useGet<Page<KnownEvent>>(at`/v1/runs/${runId}/events`, query, {
    everyMs: false,
  });
  const [made] = storyOf(data?.items ?? []).flatMap((entry) =>
    entry.kind === 'call' && entry.call.end === data?.items.at(-1)?.data ? entry.call : [],
  );
  const changes = made?.arguments ? changesBetween(call.arguments, made.arguments) : [];
  return (
    <div className="part">
      <p>
        Taken over from a call of <RunLink id={runId} />
        {changes.length > 0 && ', which was made with other arguments:'}
      </p>
      {changes.length > 0 && <Changes of={changes} />}
    </div>
  );
}

function CallCard({ call }: { call: Call }): ReactNode {
  const { tool, step, end, childRunId } = call;
  return (
    <div className="call">
      <div className="row">
        <strong className="mono">{tool}</strong>
        {step && !step.endsWith(tool) && <span className="quiet">{step}</span>}
        <Badge of={stateOfCall(call)} />
        {childRunId && (
          <span>
            child <RunLink id={childRunId} />
          </span>
        )}
      </div>
      {call.arguments !== undefined && <Fields of={call.arguments} />}
      {end?.repeatOf && <TakenOver call={call} from={end.repeatOf} />}
      {!end && call.hold === 'finishes_later' && call.dueBy && (
        <p className="part">Its worker has begun it. Its result is due by {moment(call.dueBy)}.</p>
      )}
      {call.hold === 'deferred' && (
        <p className="part">It waits for an earlier call, which it may repeat.</p>
      )}
      {call.confirmations?.map(({ arguments: args, closed }, i) => (
        <p key={i} className="part">
          {closed
            ? `The user ${VERBS[String(closed.isConfirmed)]}`
            : 'The user is asked to confirm'}{' '}
          <span className="mono">{JSON.stringify(args)}</span>
        </p>
      ))}
      <Approvals call={call} />
      {end?.isStubbed && end.ruling?.action === 'require_approval' && (
        <p className="part">
          In a real run it would wait for approval: {end.ruling.rules.join('; ')}
        </p>
      )}
      {end && (
        <div className="part">
          <span className="quiet">
            {end.isRepeat
              ? `The recorded ${end.error ? 'error' : 'result'}, with no new call`
              : end.error
                ? 'Error'
                : 'Result'}
            {end.approvers && `, given by ${end.approvers.join(', ')}`}
          </span>
          <Fields of={end.error?.message ?? end.result ?? null} />
          {end.withheld && <p className="quiet">Withheld from the model: {end.withheld}</p>}
        </div>
      )}
    </div>
  );
}

function Answer({
  entry,
  beside,
}: {
  entry: Entry & { kind: 'answer' };
  beside: ReactNode;
}): ReactNode {
  const { model, attempts = [], text, usage, isAside, finish } = entry;
  return (
    <>
      <div className="row who">
        <strong>{finish ? (model ?? attempts.at(-1)?.model) : 'No answer'}</strong>
        {isAside && <Badge of="consulted" />}
        {finish && finish !== 'complete' && <Badge of={finish} />}
        {attempts
          .filter(({ result }) => result !== 'answered')
          .map((attempt, i) => (
            <span key={i} className="badge warn" title={attempt.detail}>
              {attempt.model} {attempt.result}
            </span>
          ))}
        {usage && (
          <span className="quiet">
            <Cost usage={usage} />
          </span>
        )}
        <div className="beside">{beside}</div>
      </div>
      {text && <Value of={text} />}
    </>
  );
}

function EntryView({
  entry,
  besideAnswer,
}: {
  entry: Entry;
  besideAnswer?(seq: number, modelCall: number): ReactNode;
}): ReactNode {
  if (entry.kind === 'call') return <CallCard call={entry.call} />;
  if (entry.kind === 'answer')
    return <Answer entry={entry} beside={besideAnswer?.(entry.seq, entry.number)} />;
  if (entry.kind === 'note')
    return (
      <div className={`notice ${entry.tone ?? ''}`}>
        <div>
          <strong>{entry.label}</strong>
          {entry.text && <Value of={entry.text} />}
        </div>
      </div>
    );
  return (
    <div className="well">
      <strong>{entry.who}</strong>
      <Fields of={entry.value ?? null} />
    </div>
  );
}

export function Conversation({
  stream,
  besideAnswer,
}: {
  stream: RunStream;
  besideAnswer?(seq: number, modelCall: number): ReactNode;
}): ReactNode {
  const { events, draft, error } = stream;
  const entries = useMemo(() => storyOf(events), [events]);
  const [limit, setLimit] = useState(SHOWN_ENTRIES);
  const hidden = Math.max(0, entries.length - limit);
  if (entries.length === 0) return error ? <Fault error={error} /> : <Loading />;
  return (
    <div className="stack padded">
      <Fault error={error} />
      {hidden > 0 && (
        <button onClick={() => setLimit(limit * 2)}>Show earlier steps ({count(hidden)})</button>
      )}
      <ol className="story">
        {entries.slice(hidden).map((entry, i) => (
          <li key={hidden + i}>
            <EntryView {...{ entry, besideAnswer }} />
          </li>
        ))}
        {draft && (
          <li className="draft">
            <Value of={draft} isWhole />
          </li>
        )}
      </ol>
    </div>
  );
}
