import 'reflect-metadata';
import { simulateEdits } from './edit-story.ts';
import { calm, faultMix } from './scenarios.ts';
import { misremembering } from './tampering.ts';
import { Dice } from './world.ts';

const SEEDS = Array.from({ length: 8 }, (_, i) => i + 1);

const scenarioOf = (seed) => ({
  ...calm,
  ...faultMix(new Dice(`edits ${seed}`)),
  seed,
  replicas: 2,
  trouble: 0.12,
  largeResults: false,
});

it.each(SEEDS)('grants no room through edits and an erasure, with seed %i', async (seed) => {
  const { results } = await simulateEdits(scenarioOf(seed));
  expect(results.length).toBeGreaterThan(10);
});

const without = (machine, change) => ({
  machines: {
    [machine]:
      (decide) =>
      (...given) =>
        change(decide(...given)),
  },
});

it.each([
  [
    'the counts that edited limits keep',
    without('agents', (events) => events.filter(({ type }) => type !== 'agent.counts_kept')),
    /gave away more than the limit/,
  ],
  [
    "the refusal of a budget's new scope or period",
    misremembering('ledgers', ({ counters }, { type }) =>
      type === 'budget.save'
        ? { counters: counters.map((one) => ({ ...one, changes: 0 })) }
        : undefined,
    ),
    /billed more than the budget|does not count each user|an edit changed/,
  ],
  [
    'the count of a deleted budget',
    misremembering('ledgers', ({ deleted }) => ({ deleted: deleted.clear() })),
    /billed more than the budget|an edit changed/,
  ],
])('fails without %s', async (_safeguard, sabotage, breach) => {
  const trySeeds = async () => {
    for (let seed = 1; seed <= 20; seed++) await simulateEdits({ ...scenarioOf(seed), sabotage });
  };
  await expect(trySeeds()).rejects.toThrow(breach);
});
