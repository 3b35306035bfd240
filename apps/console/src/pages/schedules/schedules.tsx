import type { Run, Schedule, ScheduleTick } from '@belay/messages';
import { type ReactNode, useState } from 'react';
import { useCaller, useGet, useMay, usePages } from '../../api/queries.ts';
import { at, post, postOnce, send } from '../../api/request.ts';
import { Action } from '../../ui/dialog.tsx';
import { exactDuration, moment, words } from '../../ui/formats.ts';
import { Field, type Filled } from '../../ui/forms.tsx';
import { Page } from '../../ui/layout.tsx';
import { announce } from '../../ui/notices.tsx';
import { Empty } from '../../ui/states.tsx';
import { type Columns, PagedTable } from '../../ui/table.tsx';
import { Badge, RunLink, When } from '../../ui/values.tsx';
import { ScheduleForm } from './schedule-form.tsx';

/** A tick only knows that it started a run, so the run is asked how it went. */
function Tick({ at: time, through, status, runId, reason, message }: ScheduleTick): ReactNode {
  const [hasEnded, setEnded] = useState(false);
  const options = { isWanted: Boolean(runId), everyMs: !hasEnded && 15_000 };
  const { data: run } = useGet<Run>(at`/v1/runs/${runId ?? ''}`, {}, options);
  if (run?.endedAt && !hasEnded) setEnded(true);
  return (
    <div className="text">
      {through && 'Each from '}
      <When time={time} />
      {through && (
        <>
          {' '}
          to <When time={through} />
        </>
      )}{' '}
      <Badge of={run?.status ?? status} /> {runId && <RunLink id={runId} />}{' '}
      {message ?? (reason && words(reason))}
    </div>
  );
}

function Ticks({ recentTicks }: Schedule): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [last, ...earlier] = recentTicks.map((tick) => (
    <Tick key={`${tick.at} ${tick.trigger}`} {...tick} />
  ));
  return (
    <>
      {last}
      {earlier.length > 0 && (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>{earlier.length} earlier</summary>
          {isOpen && earlier}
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

function Actions(schedule: Schedule): ReactNode {
  const { name, status } = schedule;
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
      <ScheduleForm schedule={schedule} />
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
  Schedule: ({ name, status, pause, definition: { agent, agentVersion } }) => (
    <>
      <div className="line">
        {name} <Badge of={status} />
      </div>
      <div className="line">
        <a href={at`#/agents/${agent}`}>{agent}</a>
        {agentVersion && ` v${agentVersion}`}
      </div>
      {pause?.reason && <div className="text quiet">{pause.reason}</div>}
    </>
  ),
  When: ({ definition: { cron, timeZone, everySeconds = 0 }, nextTicks: [next] }) => (
    <>
      {cron ? (
        <>
          <code>{cron}</code> {timeZone}
        </>
      ) : (
        `every ${exactDuration(everySeconds)}`
      )}
      {next && (
        <div className="quiet">
          Next: <When time={next} />
        </div>
      )}
    </>
  ),
  '~Last': (schedule) => <Ticks {...schedule} />,
};

export function SchedulesPage(): ReactNode {
  const mayChange = useMay('developer');
  return (
    <Page title="Schedules" actions={mayChange && <ScheduleForm />}>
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
            <Empty title="No schedules">A schedule starts a run of an agent by the clock.</Empty>
          }
        />
      </div>
    </Page>
  );
}
