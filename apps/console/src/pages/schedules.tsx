import type { Schedule, ScheduleTick } from '@belay/messages';
import type { ReactNode } from 'react';
import { useCaller, useMay, usePages } from '../api/queries.ts';
import { at, post, postOnce, send } from '../api/request.ts';
import { Action } from '../ui/dialog.tsx';
import { duration, moment, words } from '../ui/formats.ts';
import { Field, type Filled } from '../ui/forms.tsx';
import { Page } from '../ui/layout.tsx';
import { announce } from '../ui/notices.tsx';
import { Empty } from '../ui/states.tsx';
import { type Columns, PagedTable } from '../ui/table.tsx';
import { Badge, RunLink, When } from '../ui/values.tsx';

function Ticks({ recentTicks }: Schedule): ReactNode {
  const [last, ...earlier] = recentTicks.map(({ at: time, status, runId, reason, message }, i) => (
    <div key={i}>
      <When time={time} /> {runId ? <RunLink id={runId} /> : <Badge of={status} />}{' '}
      {message ?? (reason && words(reason))}
    </div>
  ));
  return (
    <>
      {last}
      {earlier.length > 0 && (
        <details>
          <summary>{earlier.length} earlier</summary>
          {earlier}
        </details>
      )}
    </>
  );
}

async function runNow(name: string): Promise<void> {
  const tick = await postOnce<ScheduleTick>(at`/v1/schedules/${name}/trigger`);
  const { status, runId, reason = '', message } = tick;
  const why =
    message ??
    (reason === 'overlap'
      ? 'An earlier run is still open.'
      : reason && `Reason: ${words(reason)}.`);
  if (status === 'skipped') throw new Error(`No run was started. ${why}`);
  announce(
    runId
      ? {
          text: `${name} started a run, ${moment(tick.at)}.`,
          link: ['Open it', at`#/runs/${runId}`],
        }
      : { text: `The run of ${name} waits for its turn. ${why}`, tone: 'warn' },
  );
}

function Actions({ name, status }: Schedule): ReactNode {
  const path = at`/v1/schedules/${name}`;
  const { actor } = useCaller();
  // The API takes a second pause or resume in silence, and drops its reason or its missed ticks.
  async function pause({ text }: Filled): Promise<void> {
    const reason = text('reason');
    const { pause: held } = await post<Schedule>(`${path}/pause`, { reason });
    if (held && (held.by.name !== actor.name || held.reason !== reason))
      throw new Error(
        `${held.by.name} has already paused it. It stays paused, and your reason was not recorded.`,
      );
  }
  async function resume({ text }: Filled): Promise<void> {
    if (!(await send<Schedule>('GET', path)).pause)
      throw new Error('It has already been resumed, so this changed nothing.');
    await post(`${path}/resume`, { missed: text('missed') });
  }
  return (
    <div className="row">
      <Action label="Run now" title={`Start a run of ${name}?`} act={() => runNow(name)} />
      {status === 'paused' ? (
        <Action label="Resume" title={`Resume ${name}`} act={resume}>
          <Field
            label="Missed ticks to make up for"
            name="missed"
            options={['skip', 'latest', 'all']}
          />
        </Action>
      ) : (
        <Action label="Pause" title={`Pause ${name}`} act={pause}>
          <Field label="Reason" name="reason" />
        </Action>
      )}
      <Action
        label="Delete"
        title={`Delete ${name}?`}
        tone="danger"
        act={() => send('DELETE', path)}
      >
        <p>Its open runs go on.</p>
      </Action>
    </div>
  );
}

const COLUMNS: Columns<Schedule> = {
  Schedule: ({ name }) => name,
  Status: ({ status, pause }) => (
    <>
      <Badge of={status} /> <span className="quiet">{pause?.reason}</span>
    </>
  ),
  Agent: ({ definition: { agent } }) => <a href={at`#/agents/${agent}`}>{agent}</a>,
  When: ({ definition: { cron, timeZone, everySeconds = 0 } }) =>
    cron ? (
      <>
        <code>{cron}</code> {timeZone}
      </>
    ) : (
      `every ${duration(1000 * everySeconds)}`
    ),
  Next: ({ nextTicks: [next] }) => next && <When time={next} />,
  Last: (schedule) => <Ticks {...schedule} />,
};

export function SchedulesPage(): ReactNode {
  const mayChange = useMay('developer');
  return (
    <Page title="Schedules">
      <div className="card">
        <PagedTable
          label="Schedules"
          pages={usePages<Schedule>('/v1/schedules')}
          keyOf={({ name }) => name}
          columns={
            mayChange
              ? { ...COLUMNS, '>Actions': (schedule) => <Actions {...schedule} /> }
              : COLUMNS
          }
          empty={
            <Empty title="No schedules">
              Make one with <code>belay schedules set</code>.
            </Empty>
          }
        />
      </div>
    </Page>
  );
}
