import type { BusRecord } from '@belay/bus';
import { type BudgetEvent, messageOf, type Run } from '@belay/messages';
import { MemoryStore } from '@belay/store/simulation';
import { countDetours } from './detours.ts';
import { Faults, NO_FAULTS } from './faults.ts';
import { Fleet, type Ground } from './fleet.ts';
import type { Terms, Witness } from './invariants/facts.ts';
import type { History } from './invariants/history.ts';
import { Breach, Invariants } from './invariants/invariants.ts';
import { Network } from './network.ts';
import { ADMIN, configWith } from './refund-story.ts';
import type { Scenario } from './scenarios.ts';
import { ShopApi, shopTools, TOKEN_MARK } from './shop-api.ts';
import type { Tally } from './tally.ts';
import { WatchedStore } from './watched-store.ts';
import { START, World } from './world.ts';

const FAULTS_LAST_MS = 40_000;
const LIMIT_MS = 30 * 60_000;
const LEAP_MS = 3_600_000;
const LAST_LEAP_MS = 12 * LEAP_MS;
const MAX_STEPS = 300_000;
/** Longer than the pause between any process's chores. */
const QUIET_MS = 6000;
const MAX_SKIPPED_POLLS = 10;

/** What any story reports of itself. */
export interface Account {
  /** In the order of their ends. */
  results: Run[];
  thresholds: BudgetEvent[];
  faults: Tally;
  detours: Tally;
  /** Writes and sends, up to the last result. */
  effects: number;
  steps: number;
  fingerprint: string;
}

/** Belay in one world, with the checks that watch it. A story brings the people and the models. */
export class Stage {
  readonly faults: Faults;
  readonly network: Network;
  readonly fleet: Fleet;
  readonly history: History;
  readonly witness: Witness;
  /** The bodies that the webhook's receiver took. */
  readonly notified: string[] = [];
  private readonly invariants: Invariants;
  private readonly store: WatchedStore;
  private readonly thresholds: BudgetEvent[] = [];
  private readonly detours: Tally = {};

  constructor(
    readonly world: World,
    readonly scenario: Scenario,
    readonly terms: Terms,
    providersOf: (witness: Witness) => Ground['providers'],
  ) {
    const { sabotage, trouble } = scenario;
    world.slowness = trouble / 20;
    world.skewMs = scenario.skewMs ?? 0;
    world.after(world.outside, FAULTS_LAST_MS, () => this.calm());

    const latestNow = (): number => world.now + (scenario.skewMs ?? 0);
    const invariants = new Invariants({ terms, latestNow }, world.fail, scenario.plot?.checks);
    this.invariants = invariants;
    this.alsoTell(countDetours(this.detours));
    ({ history: this.history, witness: this.witness } = invariants);
    const memory = new MemoryStore();
    this.store = new WatchedStore(sabotage?.store?.(memory) ?? memory, {
      onAlarms: (collection, keys) => invariants.onAlarms(collection, keys),
      onWrite(collection, write) {
        world.record(`${collection} ${write.id}`, write.body);
        if (write.body.includes(TOKEN_MARK))
          world.fail(new Breach(`P8: a user's token is stored in ${collection}`));
        invariants.onWrite(collection, write);
      },
    });
    this.faults = new Faults(world, scenario.rates, scenario.faultPoint);
    this.network = new Network(world, this.faults, (record) => this.onPublic(record));
    const receiver: typeof fetch = async (_url, request) => {
      if (this.faults.rates !== NO_FAULTS && world.chance(trouble))
        return new Response(null, { status: 503 });
      this.notified.push(String(request?.body));
      return new Response();
    };
    const { faults, network, store } = this;
    const shop = new ShopApi(this);
    this.alsoTell((fact) => shop.hear(fact));
    const httpTools = scenario.plot?.isOverHttp ? shopTools() : {};
    const config = configWith(scenario.traffic, !scenario.isPlain, httpTools);
    // Small, so that a story's results fill them.
    const segmentBytes = scenario.isPlain ? undefined : 32_000;
    const providers = providersOf(this.witness);
    this.fleet = new Fleet(
      {
        world,
        faults,
        network,
        store,
        config,
        providers,
        receiver,
        api: shop.send,
        sabotage,
        segmentBytes,
      },
      scenario.replicas,
    );
  }

  alsoTell(listener: Witness): void {
    this.invariants.alsoTell(listener);
  }

  async saveTerms(): Promise<void> {
    const { fleet, terms } = this;
    for (const agent of [...(terms.children ?? []), terms.agent])
      await fleet.call('orchestrator', ({ agents }) => agents.save(ADMIN, agent));
    for (const [name, budget] of Object.entries(terms.budgets))
      await fleet.call('ledger', ({ budgets }) => budgets.save(ADMIN, name, budget));
  }

  /** Repeats a look at a collection. Like a long poll, it mostly waits while there can be no news. */
  async poll(collection: string, pauseMs: number, look: () => Promise<unknown[]>): Promise<never> {
    for (;;) {
      const writes = this.store.writesTo(collection);
      const isIdle = (await look()).length === 0;
      const hasNoNews = (): boolean => isIdle && this.store.writesTo(collection) === writes;
      let skipped = 0;
      do await this.world.sleep(pauseMs);
      while (hasNoNews() && ++skipped < MAX_SKIPPED_POLLS);
    }
  }

  /** Waits until `count` runs or more, besides children, are stored, and every run has its result. */
  async ends(count: number): Promise<Run[]> {
    const { runs, results } = this.history;
    const asked = (): number => [...runs.values()].filter(({ parent }) => !parent).length;
    while (asked() < count || results.size < runs.size) await this.world.sleep(1000);
    return [...results.values()];
  }

  /** Stops the faults, and waits until no message or alarm is left and nothing writes or sends. */
  async rest(): Promise<Account> {
    const { world, faults, thresholds, detours } = this;
    const { effects } = faults;
    this.calm();
    for (let before = -1; before !== faults.effects; await world.sleep(QUIET_MS)) {
      for (let unrest; (unrest = this.unrest()).length > 0; await world.sleep(1000)) {
        // An entry of the list of runs may wait for hours before it asks after a listing that was lost.
        const awaitsInquiry = faults.tally.loss && unrest.join() === 'run_index has alarms';
        if (awaitsInquiry && world.now < START + LAST_LEAP_MS) world.leap(LEAP_MS);
      }
      before = faults.effects;
    }
    const { steps, fingerprint } = world;
    const results = await this.ends(0);
    return { results, thresholds, faults: faults.tally, detours, effects, steps, fingerprint };
  }

  /** What keeps the world from resting. */
  unrest(): string[] {
    const { runs, results } = this.history;
    return [
      ...[...runs.keys()].filter((id) => !results.has(id)).map((id) => `${id} has no result`),
      ...[...this.store.alarmed].map((collection) => `${collection} has alarms`),
      ...(this.network.isEmpty ? [] : ['messages are under way']),
      ...(this.fleet.isWhole ? [] : ['a process is down or frozen']),
    ];
  }

  private calm(): void {
    this.faults.rates = NO_FAULTS;
    this.world.slowness = this.world.skewMs = 0;
  }

  private onPublic({ topic, value, headers }: BusRecord): void {
    if (topic === 'results') this.witness({ type: 'result', run: JSON.parse(`${value}`) as Run });
    else if (topic === 'events') this.thresholds.push(JSON.parse(`${value}`) as BudgetEvent);
    else this.world.fail(new Error(`A dead letter from ${headers.topic}: ${headers.reason}`));
  }
}

/** Steps a new world until the story has come to its end. It throws, naming the seed, if a check fails. */
export async function inWorld<Found>(
  scenario: Scenario,
  stageIn: (world: World) => Stage,
  story: (stage: Stage) => Promise<Found>,
): Promise<Found> {
  const { seed, faultPoint: point, onlyFailsOn } = scenario;
  let outcome: { found: Found } | { error: unknown } | undefined;
  const end = (error: unknown): void => void (outcome ??= { error });
  const world = new World(seed, (error) => {
    if (onlyFailsOn?.test(messageOf(error)) ?? true) end(error);
  });
  const stage = stageIn(world);
  story(stage).then((found) => (outcome ??= { found }), end);
  await world.play(() => !!outcome || world.playedMs > LIMIT_MS || world.steps > MAX_STEPS);

  outcome ??= { error: new Breach(`P1: it never came to rest: ${stage.unrest().join(', ')}`) };
  if ('found' in outcome) return outcome.found;
  const fault = point ? `, with a ${point.fault} ${point.when} effect ${point.effect}` : '';
  const when = `step ${world.steps}, ${(world.now - START) / 1000} s`;
  throw new Error(`Seed ${seed}${fault}: ${messageOf(outcome.error)} (${when})`, {
    cause: outcome.error,
  });
}
