import type { Schedule, ScheduleDefinition } from '@belay/messages';
import type { ReactNode } from 'react';
import { at, isRefusal, send } from '../../api/request.ts';
import { Action } from '../../ui/dialog.tsx';
import { asText, moment, timeZone } from '../../ui/formats.ts';
import { Check, Field, type Filled } from '../../ui/forms.tsx';
import { useNames } from '../../ui/name-fields.tsx';
import { announce } from '../../ui/notices.tsx';
import { jsonOf, numberOf, withLineEndsOf } from '../../ui/typed.ts';
import { changesBetween } from '../../ui/values.tsx';

const OVERLAPS = {
  skip: 'Skip the tick',
  queue: 'Wait for its end',
  allow: 'Run beside it',
  cancel: 'Cancel it',
};
const MISSED = { latest: 'Make up the latest', skip: 'Skip them', all: 'Make up all' };

/** What the form has no field for stays as it was. */
function definitionOf({ text, word }: Filled, old?: ScheduleDefinition): Record<string, unknown> {
  const [agent, input = '', every] = [word('agent'), text('input'), word('every')];
  return {
    ...old,
    agent,
    // The same number is an unrelated version of another agent.
    agentVersion: agent === old?.agent ? old?.agentVersion : undefined,
    input: text('isJson') ? jsonOf('Input', input) : withLineEndsOf(asText(old?.input), input),
    cron: word('cron'),
    everySeconds: every && numberOf('Every so many seconds', every),
    // The API refuses an interval in any other zone.
    timeZone: every ? 'UTC' : word('timeZone'),
    overlap: word('overlap'),
    missed: word('missed'),
    user: word('user'),
  };
}

async function save(seen: Schedule | undefined, filled: Filled): Promise<void> {
  const name = seen?.name ?? filled.word('name') ?? '';
  const path = at`/v1/schedules/${name}`;
  const body = definitionOf(filled, seen?.definition);
  const now = await send<Schedule>('GET', path).catch((error: unknown) => {
    if (!isRefusal(error, 404)) throw error;
  });
  // After a lost answer, the change that is found is this very one.
  const isOwn = now && changesBetween(now.definition, { ...now.definition, ...body }).length === 0;
  if (now?.updatedAt !== seen?.updatedAt && !isOwn)
    throw new Error(
      seen
        ? 'Nothing was saved. Somebody has changed or deleted this schedule since you opened it. Go back, and edit it as it is now.'
        : 'Name: A schedule has it already. Choose another, or edit that one.',
    );
  const [next] = (await send<Schedule>('PUT', path, { body })).nextTicks;
  announce({ text: `${name} is saved.${next ? ` Its next run is on ${moment(next)}.` : ''}` });
}

function Fields({ old }: { old?: ScheduleDefinition }): ReactNode {
  const agents = new Set([old?.agent ?? '', ...(useNames('agent') ?? [])]);
  return (
    <>
      {!old && <Field label="Name" name="name" required autoCapitalize="none" />}
      <Field
        label="Agent"
        name="agent"
        required
        options={[...agents]}
        wording={{ '': 'Choose one' }}
      />
      <Field label="Input" name="input" rows={2} required defaultValue={asText(old?.input)} />
      <Check
        label="The input is JSON"
        name="isJson"
        defaultChecked={old && typeof old.input !== 'string'}
      />
      <Field
        label="Cron"
        name="cron"
        defaultValue={old?.cron}
        hint="Five fields, such as 0 9 * * MON-FRI."
      />
      <Field
        label="Time zone"
        name="timeZone"
        required
        defaultValue={old?.cron ? old.timeZone : timeZone}
        hint="Of the cron."
      />
      <Field
        label="Every so many seconds"
        name="every"
        inputMode="numeric"
        defaultValue={old?.everySeconds}
        hint="In place of a cron."
      />
      <Field
        label="If a run is still open"
        name="overlap"
        options={Object.keys(OVERLAPS)}
        wording={OVERLAPS}
        defaultValue={old?.overlap}
      />
      <Field
        label="Ticks missed in downtime"
        name="missed"
        options={Object.keys(MISSED)}
        wording={MISSED}
        defaultValue={old?.missed}
      />
      <Field
        label="User"
        name="user"
        defaultValue={old?.user}
        hint="Optional. Whom its runs are for."
      />
    </>
  );
}

export function ScheduleForm({ schedule }: { schedule?: Schedule }): ReactNode {
  return (
    <Action
      label={schedule ? 'Edit' : 'New schedule'}
      title={schedule?.name ?? 'New schedule'}
      submit="Save"
      act={(filled) => save(schedule, filled)}
    >
      <Fields old={schedule?.definition} />
    </Action>
  );
}
