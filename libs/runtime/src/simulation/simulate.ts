import assert from 'node:assert/strict';
import type { Traffic } from '@belay/config';
import {
  AgentDefinition,
  BudgetDefinition,
  type BudgetEvent,
  messageOf,
  type Run,
} from '@belay/messages';
import { SqliteFile, SqliteStore, type StoreAdapter } from '@belay/store';
import { Actors } from './actors.ts';
import { type CrashPoint, type FaultRates, Faults, NO_FAULTS } from './faults.ts';
import { Fleet } from './fleet.ts';
import { checkPauses, checkRecords } from './gate-promises.ts';
import { checkBooks } from './ledger-promises.ts';
import { Network } from './network.ts';
import { checkPromises } from './promises.ts';
import {
  ADMIN,
  agent,
  configWith,
  type Outage,
  type SeenCall,
  SimulatedModels,
} from './refund-story.ts';
import { START, World } from './world.ts';

const FAULTS_LAST_MS = 40_000;
const LIMIT_MS = 30 * 60_000;
const MAX_STEPS = 300_000;

export interface Scenario {
  seed: number;
  replicas: number;
  /** One run for each. */
  amounts: number[];
  /** The chance that a model, a customer, a worker or an operator is awkward. */
  trouble: number;
  capUsd: string;
  /** Changes to the refund agent. */
  agent?: object;
  budgets?: Record<string, object>;
  traffic?: Partial<Traffic>;
  /** `ms` counts from when the customers come. */
  outageOf?(model: string, ms: number): Outage;
  /** Whether each run that fails is resumed once, when all have ended. */
  resumes?: boolean;
  pauses?: boolean;
  rates: FaultRates;
  crashPoint?: CrashPoint;
  /** How long after the last result the world may take to come to rest. */
  restMs: number;
  /** For showing that the checks can fail. */
  sabotage?(store: StoreAdapter): StoreAdapter;
}

export interface Report {
  results: Run[];
  modelCalls: SeenCall[];
  thresholds: BudgetEvent[];
  /** Writes and sends, up to the last result. */
  effects: number;
  fingerprint: string;
}

/** Runs the refund story on the real machines. It throws, naming the seed, if a promise breaks. */
export function simulate(scenario: Scenario): Promise<Report> {
  return inWorld(scenario, (...args) => play(scenario, ...args));
}

/** Steps a new world until the story has come to its end. */
export async function inWorld<Found>(
  scenario: Scenario,
  story: (world: World, store: StoreAdapter, fail: (error: unknown) => void) => Promise<Found>,
): Promise<Found> {
  const { seed, crashPoint, sabotage = (store) => store } = scenario;
  const file = new SqliteFile(':memory:');
  const world = new World(seed, scenario.trouble / 20);
  let report: Found | undefined;
  let failure: unknown;
  const fail = (error: unknown): void => void (failure ??= error);
  story(world, sabotage(new SqliteStore(file)), fail).then((found) => (report = found), fail);

  for (let steps = 0; !report && !failure; steps++) {
    if (world.now > START + LIMIT_MS || steps > MAX_STEPS)
      fail(new Error('P1: it never came to rest'));
    await world.step();
  }
  file.close();
  if (report) return report;
  const crash = crashPoint ? `, crashing ${crashPoint.when} effect ${crashPoint.effect}` : '';
  throw new Error(`Seed ${seed}${crash}: ${messageOf(failure)}`, { cause: failure });
}

async function play(
  scenario: Scenario,
  world: World,
  store: StoreAdapter,
  fail: (error: unknown) => void,
): Promise<Report> {
  const { amounts, trouble, replicas, capUsd } = scenario;
  const faults = new Faults(world, scenario.rates, scenario.crashPoint);
  const network = new Network(world, faults);
  const models = new SimulatedModels(world, trouble, (model, now) =>
    scenario.outageOf?.(model, now - openedAt),
  );
  const config = configWith(scenario.traffic);
  const notified: string[] = [];
  const receiver: typeof fetch = async (_url, request) => {
    if (faults.rates !== NO_FAULTS && world.chance(trouble))
      return new Response(null, { status: 503 });
    notified.push(String(request?.body));
    return new Response();
  };
  const fleet = new Fleet(
    { world, faults, network, store, config, providers: models, receiver },
    replicas,
  );
  const actors = new Actors(world, fleet, trouble);
  const calm = (): void => {
    faults.rates = NO_FAULTS;
    world.slowness = 0;
  };
  void world.sleep(FAULTS_LAST_MS).then(calm);

  const definition = AgentDefinition.parse({
    ...agent,
    budget: { usd: capUsd },
    ...scenario.agent,
  });
  await fleet.call('orchestrator', ({ agents }) => agents.save(ADMIN, definition));
  for (const [name, budget] of Object.entries(scenario.budgets ?? {}))
    await fleet.call('ledger', ({ budgets }) =>
      budgets.save(ADMIN, name, BudgetDefinition.parse(budget)),
    );
  for (let i = 0; i < replicas; i++)
    for (const role of [actors.worker(), actors.operator()]) role.catch(fail);
  const openedAt = world.now;
  const customers = amounts.map((amount, i) => actors.customer(`run-${i}`, amount, network));
  await Promise.all([...customers, scenario.pauses && actors.onCall()]);

  const published = <Body>(topic: 'results' | 'events'): Body[] =>
    network.unread(topic).map(({ value }) => JSON.parse(String(value)) as Body);
  const ended = (): Run[] => [
    ...new Map(published<Run>('results').map((run) => [run.id, run])).values(),
  ];
  while (ended().length < amounts.length) await world.sleep(1000);
  const failed = ended().filter(({ status }) => scenario.resumes && status === 'failed');
  const endedBefore = world.now + 1;
  await world.sleep(1);
  await Promise.all(failed.map(({ id }) => actors.resume(id, endedBefore)));
  while (ended().length < amounts.length + failed.length) await world.sleep(1000);
  const { effects } = faults;
  calm();
  await world.sleep(scenario.restMs);

  assert.deepEqual(
    network.unread('dead-letters').map(({ headers }) => headers.reason),
    [],
  );
  assert.equal(ended().length, amounts.length + failed.length, 'P1: a run was resumed twice');
  const seen = {
    results: published<Run>('results'),
    thresholds: published<BudgetEvent>('events'),
    effects: [...actors.effects.values()],
    succeeded: actors.succeeded,
    billedNanos: models.billedNanos,
    capUsd,
  };
  await checkPromises(fleet, seen);
  await checkBooks(fleet, definition, ended(), seen);
  checkPauses(actors, models.seen);
  // Once the bus has taken a report, nothing sends it again.
  if (scenario.rates.loss === 0) await checkRecords(fleet, ended(), seen.effects, notified);
  const { results, thresholds } = seen;
  const modelCalls = models.seen.map((call) => ({ ...call, at: call.at - openedAt }));
  return { results, thresholds, modelCalls, effects, fingerprint: world.fingerprint };
}
