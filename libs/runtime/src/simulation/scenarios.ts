import { type FaultRates, NO_FAULTS } from './faults.ts';
import type { Scenario } from './simulate.ts';

export const SEEDS = Number(process.env.SIMULATION_SEEDS ?? 40);
export const TIME_LIMIT_MS = 120_000 + SEEDS * 5000;

export const seeds = (count: number): number[] => Array.from({ length: count }, (_, i) => i + 1);

export const calm: Scenario = {
  seed: 1,
  replicas: 1,
  amounts: [4000],
  trouble: 0,
  capUsd: '5',
  rates: NO_FAULTS,
  restMs: 25_000,
};

export const stormy = (seed: number, rates: Partial<FaultRates> = {}): Scenario => ({
  seed,
  replicas: 2,
  amounts: [5, 5, 4000, 4000],
  trouble: 0.12,
  capUsd: seed % 2 ? '1' : '5',
  rates: { crash: 0.02, error: 0.02, duplicate: 0.2, loss: 0, ...rates },
  restMs: 35_000,
});
