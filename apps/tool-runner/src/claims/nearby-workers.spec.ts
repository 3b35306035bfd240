import { NearbyWorkers } from './nearby-workers.ts';

const call = (tool, tenant = 'shop') => ({ tenant, id: 'id', lane: { tool, agent: 'a' } });

function expecting() {
  const timers = new Set();
  const after = (_ms, task) => (timers.add(task), () => timers.delete(task));
  const nearby = new NearbyWorkers({ after });
  nearby.expect('worker', { tenant: 'shop', interest: { tools: ['pay'] } });
  return { nearby, timers };
}

it.each([
  ['all of which it takes', [call('pay'), call('pay')], true],
  ['of which one is for another worker', [call('pay'), call('mail')], false],
  ['of another tenant', [call('pay', 'bank')], false],
  ['that are none', [], false],
])('waits, or not, for a worker with calls %s', (_what, calls, waits) =>
  expect(expecting().nearby.untilBack(calls) !== undefined).toBe(waits),
);

it.each([
  ['is back', ({ nearby }) => nearby.forget('worker')],
  ['stays away', ({ timers }) => timers.forEach((ring) => ring())],
])('waits once for a worker that %s', async (_what, end) => {
  const scene = expecting();
  const waiting = scene.nearby.untilBack([call('pay')]);
  end(scene);
  await waiting;
  expect([scene.nearby.untilBack([call('pay')]), scene.timers.size]).toEqual([undefined, 0]);
});
