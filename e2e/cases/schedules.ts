import { hangs } from '../support/provider.ts';
import { newTenant } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

/** It never comes, so only a trigger starts a run. */
export const FAR_OFF = { cron: '@yearly', startAt: '2200-01-01T00:00:00Z' };

export const scheduleWhen = (t, name, isReached) =>
  until(async () => {
    const schedule = await t.belay.schedule(name);
    return isReached(schedule) && schedule;
  });

/** The schedule's ended runs, once there are `count` or more. */
export const runsOf = (t, name, count) =>
  until(async () => {
    const { items } = await t.belay.runs({ labels: { 'belay.schedule': name }, limit: 1000 });
    return items.length >= count && items.every(({ endedAt }) => endedAt) && items;
  });

const ticksOf = (runs) => runs.map(({ labels }) => labels['belay.tick']).sort();

const secondOf = (time) => Math.floor(Date.parse(time) / 1000);
const secondsAfter = (time, count) =>
  Array.from({ length: count }, (_, i) => new Date((secondOf(time) + i + 1) * 1000).toISOString());

export function schedules(test) {
  describe('a schedule', () => {
    test('starts one run for each tick, with its fields, and then ends', async (t) => {
      const fields = { user: 'ann', labels: { team: 'ops' }, threadId: 'log', overlap: 'allow' };
      const agent = await t.agent('echo');
      const definition = { agent, input: 'go', everySeconds: 1, missed: 'all', ...fields };
      const { createdAt } = await t.belay.saveSchedule('report', definition);
      const ticks = secondsAfter(createdAt, 2);
      await t.belay.saveSchedule('report', { ...definition, endAt: ticks[1] });
      const { recentTicks } = await scheduleWhen(
        t,
        'report',
        ({ status, recentTicks }) => status === 'ended' && recentTicks.every(({ runId }) => runId),
      );
      const runs = await runsOf(t, 'report', recentTicks.length);
      expect(ticksOf(runs).slice(0, 2)).toEqual(ticks);
      expect(runs[0]).toMatchObject({ user: 'ann', threadId: 'log', labels: { team: 'ops' } });
      expect(recentTicks).toEqual(
        runs.map(({ id, labels }) => ({ at: labels['belay.tick'], status: 'started', runId: id })),
      );
    });

    test('is triggered once for each id, also in a pause, and tells tools of it', async (t) => {
      const { run } = await t.refundRun(5);
      await t.settle(await t.claimOne(), { result: 'paid' });
      const definition = { agent: run.agent, input: 'go', context: { shop: 1 }, ...FAR_OFF };
      await t.belay.saveSchedule('manual', definition);
      await t.belay.pauseSchedule('manual');
      const ticks = await times(5, () => t.belay.triggerSchedule('manual', { id: 'once' }));
      expect(ticks).toEqual(Array(5).fill({ ...ticks[0], status: 'started', trigger: 'once' }));
      const call = await t.claimOne();
      expect([call.runId, call.context]).toEqual([
        ticks[0].runId,
        { shop: 1, schedule: { name: 'manual', at: ticks[0].at } },
      ]);

      // These push it out of the history.
      await times(20, () => t.belay.triggerSchedule('manual'));
      const again = await t.belay.triggerSchedule('manual', { id: 'once' });
      expect(again).toMatchObject({ status: 'started', runId: call.runId });
      await t.settle(call, { result: 'paid' });
      expect(await runsOf(t, 'manual', 1)).toMatchObject([{ labels: { 'belay.trigger': 'once' } }]);
    });

    test('skips, joins, waits for or cancels an open run', async (t) => {
      const answered = latch();
      const model = t.model((request) =>
        JSON.stringify(request).includes('forever')
          ? hangs(request)
          : answered.then(() => ({ text: 'ok' })),
      );
      const definition = { agent: await t.agent(model), input: 'go', ...FAR_OFF };
      const trigger = (overlap) => t.belay.triggerSchedule('busy', { overlap });
      const runOf = async ({ trigger }) => {
        const isIt = (tick) => tick.trigger === trigger && tick.runId;
        const { recentTicks } = await scheduleWhen(t, 'busy', (one) => one.recentTicks.some(isIt));
        return t.belay.get(recentTicks.find(isIt).runId);
      };
      await t.belay.saveSchedule('busy', definition);
      const first = await trigger();
      expect(await trigger()).toMatchObject({ status: 'skipped', reason: 'overlap' });
      const queued = await trigger('queue');
      expect(queued).toMatchObject({ status: 'waiting', reason: 'overlap' });
      const beside = await trigger('allow');
      expect(beside.status).toBe('started');

      await t.belay.saveSchedule('busy', { ...definition, input: 'forever' });
      answered.open();
      const endless = await runOf(queued);
      for (const { runId } of [first, beside])
        expect((await t.belay.get(runId)).status).toBe('completed');

      await t.belay.saveSchedule('busy', definition);
      const last = await runOf(await trigger('cancel'));
      expect((await t.belay.get(endless.id)).status).toBe('cancelled');
      expect((await t.end(last)).output).toBe('ok');
    });

    test('is changed, paused, deleted and made anew, and each change is audited', async (t) => {
      const timing = { cron: '30 2 * * *', timeZone: 'Europe/Berlin' };
      const startAt = '2037-03-28T00:00:00Z';
      const definition = { agent: await t.agent('echo'), input: 'private', ...timing, startAt };
      const saved = await t.belay.saveSchedule('nightly', definition);
      expect(saved.nextTicks.slice(0, 3)).toEqual([
        '2037-03-28T01:30:00.000Z',
        '2037-03-29T01:00:00.000Z',
        '2037-03-30T00:30:00.000Z',
      ]);
      expect(await t.belay.saveSchedule('nightly', saved.definition)).toEqual(saved);
      const { runId } = await t.belay.triggerSchedule('nightly', { id: 'a' });

      await times(2, () => t.belay.pauseSchedule('nightly', { reason: 'Stocktaking.' }));
      expect(
        await t.belay.saveSchedule('nightly', { ...definition, overlap: 'queue' }),
      ).toMatchObject({
        status: 'paused',
        pause: { reason: 'Stocktaking.' },
        nextTicks: [],
      });
      expect((await t.api('POST', '/v1/schedules/nightly/resume')).body.status).toBe('active');
      expect((await t.belay.deleteSchedule('nightly')).status).toBe('deleted');
      expect((await t.belay.schedules()).items).toEqual([]);
      await expect(t.belay.triggerSchedule('nightly')).rejects.toThrow('no schedule "nightly"');

      expect((await t.belay.saveSchedule('nightly', definition)).recentTicks).toEqual([]);
      expect((await t.belay.triggerSchedule('nightly', { id: 'a' })).runId).not.toBe(runId);
      const isOurs = ({ type }) => type.startsWith('schedule.');
      const records = (await t.audit((all) => all.filter(isOurs).length >= 8)).filter(isOurs);
      expect(
        records
          .map(({ type }) => type.slice(9))
          .sort()
          .join(' '),
      ).toBe('deleted paused resumed saved saved saved triggered triggered');
      expect(JSON.stringify(records)).not.toMatch('private');
    });

    test('holds a key to its agents, also on a thread', async (t) => {
      const [mine, other] = await times(2, () => t.agent('echo'));
      const { belay } = await t.person('held', ['developer'], { agents: [mine] });
      await t.belay.saveSchedule('a', { agent: other, input: 'go', ...FAR_OFF });
      const definition = { agent: mine, input: 'go', threadId: 'shared', ...FAR_OFF };
      await expect(belay.saveSchedule('a', definition)).rejects.toThrow('Another agent has');
      for (const name of ['b', 'c']) await belay.saveSchedule(name, definition);
      const page = await belay.schedules({ limit: 1 });
      const rest = await belay.schedules({ after: page.next });
      expect([page.items, rest.items]).toMatchObject([[{ name: 'b' }], [{ name: 'c' }]]);

      await t.run(other, { threadId: 'shared' });
      expect(await t.belay.triggerSchedule('b')).toMatchObject({
        status: 'skipped',
        reason: 'refused',
        message: expect.stringContaining('Another agent has used this thread'),
      });
    });

    test('is refused with the field and the fix', async (t) => {
      const base = { agent: await t.agent('echo'), input: 'go', cron: '0 9 * * *' };
      const labels = Object.fromEntries(Array.from({ length: 31 }, (_, i) => [i, '']));
      for (const [fields, detail] of [
        [{ cron: undefined }, 'cron: Give either cron or everySeconds'],
        [{ everySeconds: 5 }, 'cron: Give either cron or everySeconds'],
        [{ cron: '* * * * * *' }, 'use everySeconds'],
        [{ cron: '2030-01-01T00:00:00' }, 'cron: Give minute, hour'],
        [{ cron: '0 24 * * *' }, 'cron: Its hour cannot be "24"'],
        [{ cron: '*/90 * * * *' }, 'Write a step as'],
        [{ cron: '0 0 30 2 *' }, 'cron: No date matches'],
        [{ timeZone: 'Berlin' }, 'timeZone: Give the IANA name'],
        [{ cron: undefined, everySeconds: 0.5 }, 'everySeconds: Give a whole number'],
        [{ cron: undefined, everySeconds: 9, timeZone: 'Asia/Tokyo' }, 'timeZone: An interval'],
        [{ ...FAR_OFF, endAt: '2030-01-01T00:00:00Z' }, 'endAt: This is before startAt'],
        [{ overlap: 'buffer' }, 'overlap: Use one of: skip, queue, allow, cancel'],
        [{ id: 'mine' }, 'id: Unknown key'],
        [{ threadId: 't', state: {} }, 'state: A thread keeps its own'],
        [{ labels }, 'labels: Give at most 30'],
        [{ labels: { 'belay.tick': 'x' } }, 'labels.belay.tick: The schedule sets this'],
        [{ context: { schedule: 1 } }, 'context.schedule: The schedule sets this'],
        [{ input: 'x'.repeat(100_000) }, 'input: A schedule holds up to'],
      ]) {
        const { status, body } = await t.api('PUT', '/v1/schedules/x', { ...base, ...fields });
        expect([status, body.detail]).toEqual([422, expect.stringContaining(detail)]);
      }
      for (const fields of [{ agent: 'nobody' }, { agentVersion: 2 }])
        expect((await t.api('PUT', '/v1/schedules/x', { ...base, ...fields })).status).toBe(404);
      expect((await t.api('PUT', '/v1/schedules/a%20b', base)).status).toBe(422);
      expect((await t.belay.schedules()).items).toEqual([]);
    });
  });
}

/** Lets a schedule tick through tests that kill the runtime, which spares it a restart of its own. */
export const withScheduleTicking = (test) => ({
  alone: (name, body) =>
    test.alone(`${name}, while a schedule has one run for each tick`, async (t, stack) => {
      const own = await newTenant(stack);
      const { createdAt, definition } = await own.belay.saveSchedule('clock', {
        ...{ agent: await own.agent('echo'), input: 'go', everySeconds: 1 },
        ...{ overlap: 'allow', missed: 'all', maxCatchUp: 100 },
      });
      await body(t, stack);
      // A change of the timetable first takes the ticks that are due.
      const { updatedAt } = await own.belay.saveSchedule('clock', {
        ...definition,
        endAt: createdAt,
      });
      const ticks = secondsAfter(createdAt, secondOf(updatedAt) - secondOf(createdAt));
      expect(ticksOf(await runsOf(own, 'clock', ticks.length))).toEqual(ticks);
    }),
});
