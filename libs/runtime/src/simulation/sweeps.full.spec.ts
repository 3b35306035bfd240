import Tinypool from 'tinypool';

// The built code in processes of its own is several times faster than Jest's VM.
const filename = new URL('../../dist/simulation/sweeps.js', import.meta.url).href;

let pool;
beforeAll(
  () =>
    void (pool = new Tinypool({
      filename,
      runtime: 'child_process',
      minThreads: 2,
      maxThreads: 2,
    })),
);
afterAll(() => pool.destroy());

it.each([
  ['a gated refund', 'crash'],
  ['a gated refund', 'freeze'],
  ['a limited refund under a budget', 'crash'],
  ['two runs on a thread', 'crash'],
])(
  'completes %s with a %s before and after every write and send',
  async (story, fault) => {
    const sweeps = ['before', 'after'].map((when) =>
      pool.run({ story, fault, when }, { name: 'sweep' }),
    );
    for (const { effects, endings, longestRunMs } of await Promise.all(sweeps)) {
      expect(effects).toBeGreaterThan(50);
      expect(endings).toEqual({ completed: expect.any(Array) });
      // In simulated time. The first reminder would hide a message that was never sent.
      expect(longestRunMs).toBeLessThan(30_000);
    }
  },
  600_000,
);
