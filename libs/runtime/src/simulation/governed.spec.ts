import 'reflect-metadata';
import { agent } from './refund-story.ts';
import { calm, SEEDS, seeds, stormy, TIME_LIMIT_MS } from './scenarios.ts';
import { simulate } from './simulate.ts';

const [lookup, refund] = agent.tools;
const governed = (seed, rates) => ({
  ...stormy(seed, rates),
  amounts: [5, 5, 5, 499, 499, 4000],
  capUsd: '5',
  resumes: true,
  pauses: seed % 3 === 1,
  traffic: seed % 2 ? { maxConcurrent: 2, requestsPerMinute: 120 } : {},
  budgets: {
    all: { usd: seed % 3 ? '8' : '1.2', thresholds: [10, 25, 50] },
    each: { usd: '1.5', scope: { user: '*' }, thresholds: [20] },
    // The world starts half a minute before midnight.
    daily: { usd: '3', period: 'day' },
  },
  agent: {
    maxActiveSeconds: seed % 4 ? 60 : 5,
    tools: [lookup, { ...refund, oncePer: seed % 2 ? 'args.amount' : undefined }],
    limits: [
      { tool: 'refund', sum: 'args.amount', max: 4010 },
      {
        tool: 'refund',
        max: 2,
        action: 'require_approval',
        expiresInSeconds: 25,
        quorum: 1 + (seed % 2),
      },
    ],
  },
  restMs: 100_000,
});

it(
  'keeps budgets, limits, pauses and resumed runs right through duplicates, errors and crashes',
  async () => {
    const endings = new Set();
    let thresholds = 0;
    for (const seed of seeds(SEEDS / 2)) {
      const report = await simulate(governed(seed, { loss: seed % 5 ? 0 : 0.1 }));
      thresholds += report.thresholds.length;
      for (const run of report.results)
        endings.add(`${run.resumedFrom ? 'resumed ' : ''}${run.error?.code ?? run.status}`);
    }
    expect(thresholds).toBeGreaterThan(SEEDS / 2);
    expect([...endings]).toEqual(
      expect.arrayContaining(['completed', 'budget_exceeded', 'timeout', 'resumed completed']),
    );
  },
  TIME_LIMIT_MS,
);

it(
  'finishes a limited refund under a budget after a crash at every write and send',
  async () => {
    const scenario = {
      ...calm,
      amounts: [5],
      budgets: { all: { usd: '1', thresholds: [10] } },
      agent: { limits: [{ tool: 'refund', sum: 'args.amount', max: 5 }] },
      restMs: 35_000,
    };
    const { effects } = await simulate(scenario);
    for (const effect of seeds(effects)) {
      const crashPoint = { effect, when: effect % 2 ? 'before' : 'after' };
      const { results, thresholds } = await simulate({ ...scenario, crashPoint });
      expect([effect, results[0].status, thresholds[0].data.percent]).toEqual([
        effect,
        'completed',
        10,
      ]);
    }
  },
  TIME_LIMIT_MS,
);
