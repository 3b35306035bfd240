import type { Run, SavedAgent } from '@belay/messages';
import { type ReactNode, useEffect } from 'react';
import { useGet, useMay } from '../../api/queries.ts';
import { at, download, post, searchOf } from '../../api/request.ts';
import { type RunStream, useRunStream } from '../../api/run-stream.ts';
import { go } from '../../ui/address.ts';
import { Action } from '../../ui/dialog.tsx';
import { between, count } from '../../ui/formats.ts';
import { Button } from '../../ui/forms.tsx';
import { Card, Facts, Page } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Badge, RunLink, When } from '../../ui/values.tsx';
import { Conversation } from './conversation.tsx';
import { Fork } from './fork.tsx';
import { Waits } from './waits.tsx';
import { Waterfall } from './waterfall.tsx';
import { WorkflowGraph } from './workflow.tsx';

/** An outside agent's program is not Belay's, so its run can be neither resumed nor forked. */
const canGoOn = (run: Run, { events }: RunStream): boolean =>
  Boolean(run.endedAt) &&
  !run.parentRunId &&
  events.every(({ type }) => type !== 'client.requested');

function Actions({ run, stream }: { run: Run; stream: RunStream }): ReactNode {
  const mayDrive = useMay('developer', 'caller');
  const mayFork = useMay('developer');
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
      {mayFork && canGoOn(run, stream) && <Fork run={run} />}
      {mayDrive && run.status === 'failed' && canGoOn(run, stream) && (
        <Action label="Resume" title="Resume this run?" tone="primary" act={resume}>
          <p>A new run goes on where this one stopped. No finished call is made again.</p>
        </Action>
      )}
      {mayDrive && !run.endedAt && (
        <Action label="Cancel run" title="Cancel this run?" tone="danger" act={cancel}>
          <p>Its children end with it. What its calls have done stays done.</p>
        </Action>
      )}
    </>
  );
}

function Summary({ run }: { run: Run }): ReactNode {
  const { agent, agentVersion, usage, user, threadId, createdAt, endedAt } = run;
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
          Cost: `$${usage.costUsd}`,
          Tokens: `${count(usage.inputTokens)} in, ${count(usage.outputTokens)} out`,
          User: user && <a href={`#/runs${searchOf({ user })}`}>{user}</a>,
          Thread: threadId && <a href={`#/runs${searchOf({ threadId })}`}>{threadId}</a>,
          Parent: linked(run.parentRunId),
          Resumes: linked(run.resumedFrom),
          'Forked from': linked(run.forkedFrom),
          Labels: Object.entries(run.labels)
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
  const version = run.agentVersion ?? undefined;
  const agent = useGet<SavedAgent>(
    at`/v1/agents/${run.agent}`,
    { version },
    { everyMs: false, isWanted: Boolean(version) },
  );
  const mayFork = useMay('developer') && canGoOn(run, stream);
  return (
    <>
      <Summary run={run} />
      <Waits run={run} />
      {version && agent.data?.definition.steps && (
        <Card title="Workflow">
          <WorkflowGraph workflow={agent.data.definition} events={stream.events} />
        </Card>
      )}
      <div className="halves">
        <Card title="Conversation">
          <Conversation
            stream={stream}
            besideStep={mayFork ? (seq) => <Fork run={run} seq={seq} /> : undefined}
          />
        </Card>
        <Waterfall run={run} />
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
      <Badge of={run.status} /> {run.isTrial && <Badge of="trial" />}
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
