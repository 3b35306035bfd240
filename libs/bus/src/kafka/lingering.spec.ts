import { jest } from '@jest/globals';
import { Lingering } from './lingering.ts';

let sends, lingering;
beforeEach(() => {
  jest.useFakeTimers({ now: 0 });
  sends = [];
  lingering = new Lingering(async (records) => {
    if (records.some(({ id }) => id === 'refused')) throw new Error('down');
    sends.push([Date.now(), ...records.map(({ id }) => id)]);
  });
});
afterEach(() => jest.useRealTimers());

const patient = (id) => ({ id, topic: 'ledger', mayLinger: true });

it('keeps what can wait for 200 ms from the first, and resolves only when all has left', async () => {
  const done = lingering.send([{ id: 'a', topic: 'runs' }, patient('b')]).then(() => Date.now());
  await jest.advanceTimersByTimeAsync(150);
  void lingering.send([patient('c')]);
  await jest.advanceTimersByTimeAsync(150);
  expect([sends, await done]).toEqual([
    [
      [0, 'a'],
      [200, 'b', 'c'],
    ],
    200,
  ]);
});

it('lets it go first when a record for its topic cannot wait', async () => {
  const first = lingering.send([patient('a')]);
  await lingering.send([patient('b'), { id: 'c', topic: 'ledger' }]);
  await first;
  await jest.advanceTimersByTimeAsync(300);
  expect(sends).toEqual([
    [0, 'a'],
    [0, 'b', 'c'],
  ]);
});

it('fails every send that had a part in one that failed', async () => {
  const results = Promise.allSettled(
    [patient('a'), patient('refused')].map((one) => lingering.send([one])),
  );
  await jest.advanceTimersByTimeAsync(200);
  expect((await results).map(({ status }) => status)).toEqual(['rejected', 'rejected']);
});
