import 'reflect-metadata';
import { calm, SEEDS, seeds, stormy, TIME_LIMIT_MS } from './scenarios.ts';
import { simulate } from './simulate.ts';

it.each(['before', 'after'])(
  'finishes a gated refund after a crash %s every write and send',
  async (when) => {
    const { effects } = await simulate(calm);
    expect(effects).toBeGreaterThan(50);
    for (const effect of seeds(effects)) {
      const [run] = (await simulate({ ...calm, crashPoint: { effect, when } })).results;
      // Sooner than the first reminder, which would hide a message that was never sent.
      const isPrompt = Date.parse(run.endedAt) - Date.parse(run.createdAt) < 30_000;
      expect({ effect, status: run.status, isPrompt }).toEqual({
        effect,
        status: 'completed',
        isPrompt: true,
      });
    }
  },
  TIME_LIMIT_MS,
);

it(
  'keeps its promises on two replicas through duplicates, reordering, errors and crashes',
  async () => {
    const endings = new Set();
    for (const seed of seeds(SEEDS)) {
      for (const run of (await simulate(stormy(seed))).results)
        endings.add(run.error?.code ?? run.status);
    }
    expect([...endings]).toEqual(
      expect.arrayContaining(['completed', 'cancelled', 'budget_exceeded', 'contract_violated']),
    );
  },
  TIME_LIMIT_MS,
);

it(
  'rebuilds from the store what the bus has lost',
  async () => {
    for (const seed of seeds(SEEDS / 8)) {
      const { results } = await simulate({ ...stormy(seed, { loss: 0.15 }), restMs: 100_000 });
      expect(new Set(results.map(({ id }) => id)).size).toBe(4);
    }
  },
  TIME_LIMIT_MS,
);

it('takes the same course for the same seed', async () => {
  expect(await simulate(stormy(7))).toEqual(await simulate(stormy(7)));
});

it('notices when the fence on rows is taken out', async () => {
  const sabotage = (store) => ({
    blobs: store.blobs,
    journal: (name) => store.journal(name),
    table(name, indexes) {
      const table = store.table(name, indexes);
      return { ...table, put: async (rows) => (await table.put(rows)).map(() => true) };
    },
  });
  await expect(simulate({ ...stormy(1), sabotage })).rejects.toThrow(/^Seed 1: P[1-7]/);
});
