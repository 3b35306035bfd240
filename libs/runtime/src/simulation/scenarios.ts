import type { Traffic } from '@belay/config';
import { ProviderFailure } from '@belay/llm-router';
import type { OwnStrategy } from '@belay/messages';
import { type FaultPoint, type FaultRates, NO_FAULTS } from './faults.ts';
import { asyncWorkflow } from './plots/async-workflow.ts';
import { codeAct } from './plots/code-act.ts';
import { httpTools } from './plots/http-tools.ts';
import { longThread } from './plots/long-thread.ts';
import { planExecute } from './plots/plan-execute.ts';
import type { Plot } from './plots/plot.ts';
import { reflexion } from './plots/reflexion.ts';
import { repeats } from './plots/repeats.ts';
import { team } from './plots/team.ts';
import { waiting } from './plots/waiting.ts';
import { workflow } from './plots/workflow.ts';
import { agent, type Outage } from './refund-story.ts';
import type { Sabotage } from './tampering.ts';
import type { Dice } from './world.ts';

export interface Scenario {
  seed: number;
  replicas: number;
  /** One run for each. A thread's runs make no use of theirs. */
  amounts: number[];
  /** The chance that a model, a customer, a worker or an operator is awkward. */
  trouble: number;
  capUsd: string;
  /** Without one, the agent refunds once and answers. */
  plot?: Plot;
  /** Changes to the refund agent. */
  agent?: object;
  budgets?: Record<string, object>;
  traffic?: Partial<Traffic>;
  /** `ms` counts from when the customers come. */
  outageOf?(model: string, ms: number): Outage;
  /** Whether each run that fails is resumed once, when all have ended. */
  resumes?: boolean;
  pauses?: boolean;
  /** Whether a lookup for more than the least amount has a large result. */
  largeResults?: boolean;
  /** With no webhook, and segments of the real size. */
  isPlain?: boolean;
  rates: FaultRates;
  /** The most that a process's clock is wrong by, either way. */
  skewMs?: number;
  faultPoint?: FaultPoint;
  sabotage?: Sabotage;
  /** The world goes on past other failures, to show what one check makes of a sabotage. */
  onlyFailsOn?: RegExp;
}

export const calm: Scenario = {
  seed: 1,
  replicas: 1,
  amounts: [4000],
  trouble: 0,
  capUsd: '5',
  largeResults: true,
  rates: NO_FAULTS,
};

const [lookup, refund] = agent.tools;

/** Mostly few, since two runs are enough for a race and more seeds try more races. */
const someOf = (dice: Dice, amounts: number[]): number[] =>
  amounts.slice(0, dice.pick([2, 2, 2, 3, 3, amounts.length]));

/** A plot's runs are long, so a seed has few. The low caps end some of them half way. */
const following =
  (plotOf: (dice: Dice) => Plot, runs: number[]) =>
  (dice: Dice): Partial<Scenario> => ({
    plot: plotOf(dice),
    amounts: Array.from({ length: dice.pick(runs) }, () => dice.pick([5, 5, 4000])),
    capUsd: dice.pick(['0.45', '0.8', '5', '5', '5']),
    budgets: dice.chance(0.25) ? { all: { usd: dice.pick(['0.7', '8']) } } : {},
    largeResults: false,
    resumes: true,
    pauses: dice.chance(0.2),
    agent: { maxActiveSeconds: dice.pick([8, 90, 90, 90, 90]) },
  });

type Workload = (dice: Dice) => Partial<Scenario>;

/** What the runs of a seed ask for. Each strategy has one, besides the two that the others use. */
export const WORKLOADS = {
  storm: (dice) => ({
    amounts: someOf(dice, [4000, 5, 4000, 5]),
    capUsd: dice.pick(['1', '5']),
    largeResults: dice.chance(0.3),
  }),

  governed: (dice) => ({
    amounts: someOf(
      dice,
      dice.pick([
        [5, 5, 5, 499, 499, 4000],
        [499, 499, 4000, 5, 5, 5],
      ]),
    ),
    largeResults: dice.chance(0.3),
    resumes: true,
    pauses: dice.chance(1 / 3),
    traffic: dice.chance(0.5) ? { maxConcurrent: dice.pick([1, 2]), requestsPerMinute: 120 } : {},
    budgets: {
      all: { usd: dice.pick(['8', '1.2', '0.35']), thresholds: [10, 25, 50] },
      each: { usd: '1.5', scope: { user: '*' }, thresholds: [20] },
      // The world starts half a minute before midnight.
      daily: { usd: '3', period: 'day' },
    },
    agent: {
      maxActiveSeconds: dice.pick([60, 60, 60, 5]),
      tools: [lookup, { ...refund, oncePer: dice.pick(['args.amount', undefined]) }],
      limits: [
        { tool: 'refund', sum: 'args.amount', max: dice.pick([4010, 510]) },
        {
          tool: 'refund',
          max: dice.pick([1, 2]),
          action: 'require_approval',
          expiresInSeconds: 25,
          quorum: dice.pick([1, 2]),
        },
      ],
    },
  }),

  traffic(dice) {
    const down = dice.pick(['primary', 'both']);
    const untilMs = dice.pick([10_000, 30_000]);
    const outage = dice.pick<Outage>([
      'hangs',
      new ProviderFailure('unavailable', 'Down.'),
      new ProviderFailure('unavailable', 'Busy.', { retryAfterMs: 5000 }),
    ]);
    return {
      amounts: someOf(dice, [5, 5, 5, 5, 5]),
      resumes: true,
      traffic: dice.pick([{}, { maxConcurrent: dice.pick([1, 3]) }, { requestsPerMinute: 120 }]),
      outageOf: (model, ms) =>
        ms < untilMs && [model, 'both'].includes(down) ? outage : undefined,
      agent: { waitForModelsSeconds: dice.pick([20, 300]) },
    };
  },

  threads: (dice) => ({
    amounts: someOf(dice, [0, 0, 0, 0]),
    capUsd: dice.pick(['0.35', '5', '5']),
  }),

  repeats: following(repeats, [1, 2]),
  'http-tools': following(httpTools, [1, 2]),
  reflexion: following(reflexion, [1, 1, 2]),
  'plan-execute': following(planExecute, [1]),
  'code-act': following(codeAct, [1, 2]),
  waits: following(waiting, [1, 2]),
  'long-threads': following(longThread, [2]),
  teams: following(team, [1]),
  workflows: following(workflow, [1]),
  'async-workflows': following(asyncWorkflow, [1]),
} satisfies Record<string, Workload> & Record<Exclude<OwnStrategy, 'react' | 'predict'>, Workload>;

/** Each kind is left out of some seeds, since a fault that is always there hides what others do. */
export function faultMix(dice: Dice): Pick<Scenario, 'rates' | 'skewMs'> {
  const sometimes = (share: number, ...rates: number[]): number =>
    dice.chance(share) ? dice.pick(rates) : 0;
  const skewMs = sometimes(0.5, 1000, 1000, 10_000, 10_000, 60_000);
  const rates = {
    crash: sometimes(0.7, 0.005, 0.02),
    error: sometimes(0.7, 0.005, 0.02),
    duplicate: sometimes(0.7, 0.05, 0.2),
    loss: sometimes(0.15, 0.03, 0.1),
    lostReply: sometimes(0.6, 0.1, 0.25),
    freeze: sometimes(0.6, 0.003, 0.01),
    clockJump: skewMs && sometimes(0.6, 0.02),
    unreadable: sometimes(0.3, 0.01, 0.04),
  };
  return { rates, skewMs };
}
