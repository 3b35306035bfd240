import 'reflect-metadata';
import { messageOf } from '@belay/messages';
import { SABOTAGES } from './sabotages.ts';
import { calm, faultMix, type Scenario, WORKLOADS } from './scenarios.ts';
import { simulate } from './simulate.ts';
import { count, type Tally } from './tally.ts';
import { simulateThread } from './thread-story.ts';
import { Dice } from './world.ts';

type Workload = keyof typeof WORKLOADS;

/** Seeds take these in turn. Those that all others build on come twice as often. */
const DRAWN = [...Object.keys(WORKLOADS), 'storm', 'governed', 'traffic'] as Workload[];

export interface SeedReport {
  steps: number;
  fingerprint: string;
  counts: Record<'workloads' | 'faults' | 'detours' | 'endings', Tally>;
}

const workloadOf = (seed: number): Workload => DRAWN[seed % DRAWN.length] as Workload;

export function* seedsOf(workload: Workload | undefined, from = 1): Generator<number, never> {
  for (let seed = from; ; seed++) if (!workload || workloadOf(seed) === workload) yield seed;
}

/** A seed alone chooses its workload, the workload's terms and the faults. */
export function scenarioOf(seed: number): Scenario & { workload: Workload } {
  const dice = new Dice(`scenario ${seed}`);
  const workload = workloadOf(seed);
  const chosen = { ...WORKLOADS[workload](dice), ...faultMix(dice) };
  return { ...calm, seed, workload, replicas: 2, trouble: 0.12, ...chosen };
}

export async function runSeed(seed: number, changes?: Partial<Scenario>): Promise<SeedReport> {
  const { workload, ...scenario } = scenarioOf(seed);
  const story = workload === 'threads' ? simulateThread : simulate;
  const { results, faults, detours, steps, fingerprint } = await story({ ...scenario, ...changes });
  const endings: Tally = {};
  for (const { resumedFrom, error, status } of results)
    count(endings, `${resumedFrom ? 'resumed, ' : ''}${error?.code ?? status}`);
  return { steps, fingerprint, counts: { workloads: { [workload]: 1 }, faults, detours, endings } };
}

export interface Trial {
  safeguard: keyof typeof SABOTAGES;
  /** The breach to look for. */
  pattern: string;
  workload: Workload;
  seeds: number;
}

/** Runs seeds with a safeguard taken out. It gives the first breach, or null if none is found. */
export async function firstBreach({
  safeguard,
  pattern,
  workload,
  seeds,
}: Trial): Promise<string | null> {
  const changes = { sabotage: SABOTAGES[safeguard], onlyFailsOn: new RegExp(pattern) };
  const drawn = seedsOf(workload);
  for (let left = seeds; left > 0; left--) {
    const failure = await runSeed(drawn.next().value, changes).then(() => '', messageOf);
    if (changes.onlyFailsOn.test(failure)) return failure;
  }
  return null;
}
