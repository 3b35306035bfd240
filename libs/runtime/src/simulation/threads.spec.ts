import 'reflect-metadata';
import { SEEDS, seeds, stormy, TIME_LIMIT_MS } from './scenarios.ts';
import { simulateThread } from './thread-story.ts';

it(
  "keeps a thread's order, history, state and cap through duplicates, losses and crashes",
  async () => {
    const endings = new Set();
    for (const seed of seeds(SEEDS / 4)) {
      const isLossy = seed % 5 === 0;
      const scenario = {
        ...stormy(seed, { loss: isLossy ? 0.05 : 0 }),
        capUsd: seed % 2 ? '0.6' : '5',
      };
      for (const run of await simulateThread({ ...scenario, restMs: isLossy ? 200_000 : 25_000 }))
        endings.add(run.error?.code ?? run.status);
    }
    expect([...endings].sort()).toEqual(['budget_exceeded', 'cancelled', 'completed']);
  },
  TIME_LIMIT_MS,
);
