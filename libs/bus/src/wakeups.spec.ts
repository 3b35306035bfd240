import { jest } from '@jest/globals';
import { Wakeups } from './wakeups.ts';

const silentBus = { listen: async () => ({ stop: async () => undefined }), broadcast() {} };

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

/** No broadcast comes, and each waiter leaves after its first read. */
async function readsBySecond(waiters, rereads) {
  const wakeups = new Wakeups(silentBus, 'runs', rereads);
  await wakeups.start();
  const start = Date.now();
  const reads = [];
  for (let i = 0; i < waiters; i++) {
    const subscription = wakeups.subscribe(`run-${i}`, {});
    void subscription.next().then(() => {
      const second = (Date.now() - start) / 1000 - 1;
      reads[second] = (reads[second] ?? 0) + 1;
      subscription.close();
    });
  }
  await jest.advanceTimersByTimeAsync(30_000);
  await wakeups.stop();
  return reads;
}

it('wakes every waiter after a second', async () => {
  expect(await readsBySecond(200)).toEqual([200]);
});

it('lets waiters take turns, if their reads are limited', async () => {
  expect(await readsBySecond(120, 50)).toEqual([50, 50, 20]);
});

it('leaves none asleep for over 20 s', async () => {
  expect(await readsBySecond(4000, 50)).toEqual([...Array(19).fill(50), 3050]);
});

it('broadcasts what can wait after 200 ms, or along with what cannot', async () => {
  const sent = [];
  const broadcast = (_channel, text) =>
    sent.push([Date.now() - start, ...text.split('\n').slice(2)]);
  const wakeups = new Wakeups({ ...silentBus, broadcast }, 'runs');
  await wakeups.start();
  const start = Date.now();
  wakeups.wake('a', { canWait: true });
  await jest.advanceTimersByTimeAsync(300);
  wakeups.wake('b', { canWait: true });
  wakeups.wake('c');
  wakeups.wake('d', { canWait: true });
  await jest.advanceTimersByTimeAsync(600);
  await wakeups.stop();
  expect(sent).toEqual([
    [200, 'a'],
    [325, 'b', 'c', 'd'],
  ]);
});

it('tells other replicas every other second that it is there', async () => {
  const times = [];
  const wakeups = new Wakeups(
    { ...silentBus, broadcast: () => times.push(Date.now() - start) },
    'runs',
  );
  await wakeups.start();
  const start = Date.now();
  await jest.advanceTimersByTimeAsync(6000);
  await wakeups.stop();
  expect(times).toEqual([1000, 3000, 5000]);
});
