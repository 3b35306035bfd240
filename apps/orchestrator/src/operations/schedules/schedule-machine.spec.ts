import { NO_SETTINGS } from '@belay/access';
import { ScheduleDefinition } from '@belay/messages';
import { scheduleMachine } from './schedule-machine.ts';
import { ticksOf } from './schedule-view.ts';

const HOUR = 3_600_000;
const by = { actor: { name: 'ann', via: 'key' } };
const hourOf = (time) => Date.parse(time) / HOUR;

/** A schedule that ticks at the hours 1, 2, 3 and so on. */
function hourly(fields = {}) {
  let [row, now] = [undefined, 0];
  const schedule = {
    at: (hours) => ((now = hours * HOUR), schedule),
    give(input, settings = NO_SETTINGS) {
      const at = { tenant: 't', id: 'report', now };
      [row = row] = scheduleMachine.decide(row, { by, ...input }, at, settings);
      return schedule;
    },
    save(more) {
      const written = { agent: 'a', input: 'go', everySeconds: 3600, ...fields, ...more };
      return schedule.give({ type: 'save', definition: ScheduleDefinition.parse(written) });
    },
    tick: (hours) => schedule.at(hours).give({ type: 'tick' }),
    look: (found) =>
      schedule.give({
        type: 'looked',
        runId: row.live.line[0].runId,
        endedRunIds: [],
        hasRoom: true,
        ...found,
      }),
    started: (refusal) =>
      schedule.give({ type: 'started', runId: row.live.starting.tick.runId, refusal }),
    row: () => row,
    /** Oldest first. */
    ticks: () =>
      ticksOf(row.live)
        .reverse()
        .map(({ at, through, status, reason }) =>
          [hourOf(at), through && `to ${hourOf(through)}`, status, reason]
            .filter(Boolean)
            .join(' '),
        ),
  };
  return schedule.save();
}

it.each([
  ['skip', 5.5, ['1 to 5 skipped missed']],
  ['skip', 5.01, ['1 to 4 skipped missed', '5 waiting']],
  ['latest', 5.5, ['1 to 4 skipped missed', '5 waiting']],
  ['all', 5.5, ['1 to 2 skipped missed', '3 waiting', '4 waiting', '5 waiting']],
  ['all', 2.5, ['1 waiting', '2 waiting']],
])('with missed: %s, a first look at hour %d gives %j', (missed, hour, ticks) => {
  expect(hourly({ missed, maxCatchUp: 3 }).tick(hour).ticks()).toEqual(ticks);
});

it.each([
  ['skip', ['2 to 3 skipped overlap']],
  ['queue', ['2 waiting overlap', '3 waiting']],
  ['cancel', ['2 skipped replaced', '3 waiting overlap']],
])('with overlap: %s, ticks behind an open run give %j', (overlap, ticks) => {
  const schedule = hourly({ overlap }).tick(1).look().started();
  expect(schedule.tick(2).look().tick(3).look().ticks()).toEqual(['1 started', ...ticks]);
});

it('skips what does not fit in the line', () => {
  const schedule = hourly({ overlap: 'queue' });
  for (let hour = 1; hour <= 103; hour++) schedule.tick(hour);
  expect(schedule.ticks().slice(99)).toEqual(['100 waiting', '101 to 103 skipped queue_full']);
});

it('drops waiting ticks at a pause, but no trigger', () => {
  const schedule = hourly({ overlap: 'queue' }).tick(1);
  schedule.at(1.5).give({ type: 'trigger', id: 'now' }).give({ type: 'pause' }).tick(3);
  schedule.at(4.5).give({ type: 'resume', missed: 'latest' });
  expect(schedule.ticks()).toEqual(['1 to 3 skipped paused', '1.5 waiting', '4 waiting']);
});

it('keeps a tick that was due at a change, and repeats none when the clock is behind', () => {
  const schedule = hourly({ overlap: 'allow' }).at(1).save({ everySeconds: 7200 });
  schedule.at(0.9).save({ everySeconds: 1800 }).tick(1).tick(1.5);
  expect(schedule.ticks()).toEqual(['1 waiting', '1.5 waiting']);
});

it('keeps the request of a start that is under way', () => {
  const { live } = hourly().tick(1).look().save({ input: 'changed' }).row();
  expect([live.starting.request.input, live.definition.input]).toEqual(['go', 'changed']);
});

it('ignores a look that was made for an earlier tick', () => {
  const schedule = hourly().tick(1);
  const [{ runId }] = schedule.row().live.line;
  schedule.look().started().tick(2).look({ runId });
  expect(schedule.ticks()).toEqual(['1 started', '2 waiting']);
});

it('makes up for nothing after a restore whose pause it never saw', () => {
  const schedule = hourly({ missed: 'all' }).tick(1).look();
  schedule.at(4).give({ type: 'tick' }, { ...NO_SETTINGS, restores: 1 });
  expect(schedule.ticks()).toEqual(['1 to 3 skipped restored', '4 waiting']);
});

it('keeps no input once it is deleted, and rests once that is audited', () => {
  const schedule = hourly({ input: 'private' }).tick(1).look().give({ type: 'delete' });
  expect(JSON.stringify(schedule.row())).not.toMatch('private');
  expect(
    scheduleMachine.dueAt(schedule.give({ type: 'told', revision: 1 }).row(), 0),
  ).not.toBeNull();
  expect(scheduleMachine.dueAt(schedule.give({ type: 'told', revision: 2 }).row(), 0)).toBeNull();
});
