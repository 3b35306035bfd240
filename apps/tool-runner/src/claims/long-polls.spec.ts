import { systemClock } from '@belay/durable';
import { Claims } from './claims.ts';
import { LongPolls } from './long-polls.ts';

it('looks at an empty queue again only for a claim that does not wait, or after a broadcast', async () => {
  let [looks, hear] = [0, undefined];
  const calls = {
    queued: async () => (looks++, []),
    confirmed: async () => [],
    host: { watch() {} },
  };
  const bus = { listen: async (_channel, listener) => void (hear = listener), broadcast() {} };
  const durable = { clock: { ...systemClock, now: () => 0, steady: () => 0 } };
  const polls = new LongPolls(new Claims(durable, calls), calls, bus, durable);
  await polls.onModuleInit();
  async function looksAfter(waitSeconds) {
    await polls.claim(
      'acme',
      { tools: ['pay'], max: 1, waitSeconds },
      new AbortController().signal,
    );
    return looks;
  }
  const counts = [await looksAfter(0.01), await looksAfter(0.01), await looksAfter(0)];
  hear('v1\nanother replica\nacme');
  counts.push(await looksAfter(0.01));
  await polls.onModuleDestroy();
  expect(counts).toEqual([1, 1, 2, 3]);
});
