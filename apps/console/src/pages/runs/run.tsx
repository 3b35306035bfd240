import type { AgentDefinition, Resumption, Run, SavedAgent } from '@belay/messages';
import { type ReactNode, useEffect } from 'react';
import { useGet, useMay } from '../../api/queries.ts';
import { at, download, post } from '../../api/request.ts';
import { type RunStream, useRunStream } from '../../api/run-stream.ts';
import { go } from '../../ui/address.ts';
import { Action } from '../../ui/dialog.tsx';
import { between, count, usd } from '../../ui/formats.ts';
import { Button } from '../../ui/forms.tsx';
import { Card, Facts, Page } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Badge, Cost, RunLink, UserLink, When } from '../../ui/values.tsx';
import { Conversation } from './conversation.tsx';
import { Fork } from './fork.tsx';
import { stateOfRun, useLiveRun } from './live.ts';
import { Waits } from './waits.tsx';
import { Waterfall } from './waterfall.tsx';
import { WorkflowGraph } from './workflow.tsx';

/** An outside agent's program is not Belay's, so its run can be neither resumed nor forked. */
const canGoOn = (run: Run, { events }: RunStream): boolean =>
  Boolean(run.endedAt) &&
  !run.parentRunId &&
  events.every(({ type }) => type !== 'client.requested');

function useResumption({ id, status }: Run): Resumption | undefined {
  const isWanted = status === 'failed';
  return useGet<Resumption>(at`/v1/runs/${id}/resumption`, {}, { isWanted }).data;
}

function useDefinition({ agent, agentVersion }: Run): AgentDefinition | undefined {
  const version = agentVersion ?? undefined;
  const isWanted = useMay('developer', 'approver', 'viewer') && Boolean(version);
  const { data } = useGet<SavedAgent>(
    at`/v1/agents/${agent}`,
    { version },
    { everyMs: false, isWanted },
  );
  return isWanted ? data?.definition : undefined;
}

/** It has been told to stop, and waits for its open calls. */
function stoppingOf({ endedAt }: Run, { events }: RunStream): string | undefined {
  const stop = events.find((event) => event.type === 'run.stopping');
  if (endedAt || !stop) return undefined;
  return stop.data.status === 'cancelled' ? 'cancelling' : 'stopping';
}

function Actions({ run, stream }: { run: Run; stream: RunStream }): ReactNode {
  const mayDrive = useMay('developer', 'caller');
  const mayFork = useMay('developer');
  const resumption = useResumption(run);
  const { steps, body } = useDefinition(run) ?? {};
  const path = at`/v1/runs/${run.id}`;
  const resume = async (): Promise<void> => go(at`/runs/${(await post<Run>(`${path}/resume`)).id}`);
  async function cancel(): Promise<void> {
    const { status, endedAt } = await post<Run>(`${path}/cancel`);
    if (endedAt && status !== 'cancelled')
      throw new Error(`Nothing was cancelled. The run had already ${status}.`);
  }
  return (
    <>
      {mayFork && (
        <Button label="Export" act={() => download(`${run.id}.json`, `${path}/export`)} />
      )}
      {mayFork && canGoOn(run, stream) && <Fork run={run} isWorkflow={Boolean(steps ?? body)} />}
      {mayDrive && resumption && !resumption.resumedAs && !resumption.obstacle && (
        <Action label="Resume" title="Resume this run?" tone="primary" act={resume}>
          <p>A new run goes on where this one stopped. No finished call is made again.</p>
        </Action>
      )}
      {mayDrive && !run.endedAt && !stoppingOf(run, stream) && (
        <Action label="Cancel run" title="Cancel this run?" tone="danger" act={cancel}>
          <p>Its children end with it. What its calls have done stays done.</p>
        </Action>
      )}
    </>
  );
}

function Summary({ run }: { run: Run }): ReactNode {
  const { agent, agentVersion, user, threadId, createdAt, endedAt, labels } = run;
  const live = useLiveRun(
    run.id,
    run.waitingFor.some(({ kind }) => kind === 'child'),
  );
  const { usage } = live ?? run;
  const resumption = useResumption(run);
  const batch = labels['belay.batch'];
  const linked = (id?: string): ReactNode => id && <RunLink id={id} />;
  return (
    <div className="card padded">
      <Facts
        of={{
          Agent: agentVersion ? (
            <a
              href={at`#/agents/${agent}?version=${agentVersion}`}
            >{`${agent} v${agentVersion}`}</a>
          ) : (
            `${agent}, not as saved`
          ),
          Started: <When time={createdAt} />,
          Took: endedAt && between(createdAt, endedAt),
          [endedAt ? 'Cost' : 'Cost so far']: (
            <>
              {live?.isPartial && 'over '}
              <Cost usage={usage} />
            </>
          ),
          'Of which estimated': Number(usage.estimatedUsd) > 0 && usd(usage.estimatedUsd ?? 0),
          Tokens: `${count(usage.inputTokens)} in, ${count(usage.outputTokens)} out`,
          User: user && <UserLink name={user} />,
          Thread: threadId && <a href={at`#/threads/${threadId}`}>{threadId}</a>,
          Batch: batch && <a href={at`#/batches/${batch}`}>{batch}</a>,
          Parent: linked(run.parentRunId),
          Resumes: linked(run.resumedFrom),
          'Resumed as': linked(resumption?.resumedAs ?? undefined),
          'Cannot be resumed': resumption?.obstacle,
          'Forked from': linked(run.forkedFrom),
          Labels: Object.entries(labels)
            .map((pair) => pair.join(': '))
            .join(', '),
        }}
      />
    </div>
  );
}

function Body({
  run,
  stream,
  refresh,
}: {
  run: Run;
  stream: RunStream;
  refresh(): unknown;
}): ReactNode {
  const isAhead = !run.endedAt && stream.events.length;
  useEffect(() => {
    if (isAhead) void refresh();
  }, [isAhead, refresh]);
  const definition = useDefinition(run);
  const isDeveloper = useMay('developer');
  const mayFork = isDeveloper && canGoOn(run, stream) && !(definition?.steps ?? definition?.body);
  const besideAnswer = (seq: number, call: number): ReactNode => (
    <>
      <a href={at`#/runs/${run.id}/request?call=${call}`}>Request</a>{' '}
      {mayFork && <Fork run={run} seq={seq} />}
    </>
  );
  return (
    <>
      <Summary run={run} />
      <Waits run={run} />
      {definition?.steps && (
        <Card title="Workflow">
          <WorkflowGraph workflow={definition} events={stream.events} />
        </Card>
      )}
      <div className="halves">
        <Card title="Conversation">
          <Conversation stream={stream} besideAnswer={isDeveloper ? besideAnswer : undefined} />
        </Card>
        <Waterfall run={run} events={stream.events} />
      </div>
    </>
  );
}

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useGet<Run>(at`/v1/runs/${id}`);
  const { data: run } = query;
  const stream = useRunStream(id);
  const badge = run && (
    <span role="status">
      <Badge of={stoppingOf(run, stream) ?? stateOfRun(run)} />{' '}
      {run.isTrial && <Badge of="trial" />}
    </span>
  );
  return (
    <Page
      title={id}
      under={['Runs', '#/runs']}
      badge={badge}
      actions={run && <Actions run={run} stream={stream} />}
    >
      <Loaded query={query}>
        {(loaded) => <Body run={loaded} stream={stream} refresh={query.refetch} />}
      </Loaded>
    </Page>
  );
}
