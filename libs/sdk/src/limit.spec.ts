import { setImmediate as nextTurn } from 'node:timers/promises';
import { limitTo } from './limit.ts';

it('runs so many at a time, in order, and goes on after one has failed', async () => {
  const inTurn = limitTo(2);
  const started = [];
  const tasks = [0, 1, 2, 3].map(() => Promise.withResolvers());
  const all = Promise.allSettled(
    tasks.map(({ promise }, i) => inTurn(() => (started.push(i), promise))),
  );
  await nextTurn();
  expect(started).toEqual([0, 1]);
  tasks[1].reject(new Error('No.'));
  await nextTurn();
  expect(started).toEqual([0, 1, 2]);
  for (const { resolve } of tasks) resolve('yes');
  expect((await all).map(({ value }) => value)).toEqual(['yes', undefined, 'yes', 'yes']);
});
