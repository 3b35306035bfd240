import { EmptyQueues } from './empty-queues.ts';

let now, empty;
beforeEach(async () => {
  now = 1000;
  empty = new EmptyQueues({ steady: () => now });
  await empty.look('acme', 'a', async () => []);
});

it('knows only the queue and the tenant that were looked for', () => {
  const asked = [
    ['acme', 'a'],
    ['acme', 'b'],
    ['other', 'a'],
  ];
  expect(asked.map(([tenant, queue]) => empty.has(tenant, queue))).toEqual([true, false, false]);
});

it('trusts a look for 500 ms, however many follow it', async () => {
  now += 400;
  await empty.look('acme', 'c', async () => []);
  now += 101;
  expect(empty.has('acme', 'a')).toBe(false);
});

it('does not trust a look during which a call was queued', async () => {
  await empty.look('acme', 'a', async () => (empty.forget('acme'), []));
  expect(empty.has('acme', 'a')).toBe(false);
});

it('takes it back when a later look finds a call', async () => {
  await empty.look('acme', 'a', async () => ['call']);
  expect(empty.has('acme', 'a')).toBe(false);
});
