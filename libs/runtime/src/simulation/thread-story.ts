import assert from 'node:assert/strict';
import type { Providers } from '@belay/llm-router';
import { AgentDefinition, type ClaimedCall, type Run, toNanos } from '@belay/messages';
import type { StoreAdapter } from '@belay/store';
import { Faults, NO_FAULTS } from './faults.ts';
import { Fleet } from './fleet.ts';
import { Network } from './network.ts';
import { sumOf } from './promises.ts';
import { ADMIN, configWith, TENANT } from './refund-story.ts';
import { inWorld, type Scenario } from './simulate.ts';
import type { World } from './world.ts';

// Runs on one thread, each of which adds its id to a shared list by two calls.

const RUNS = 4;
const FAULTS_LAST_MS = 40_000;

const agentWith = (usd: string): AgentDefinition =>
  AgentDefinition.parse({
    name: 'tally',
    models: ['primary'],
    maxOutputTokens: 100,
    tools: [{ name: 'add', idempotent: true, leaseSeconds: 4 }],
    contextBlocks: [{ name: 'size', tool: 'size', leaseSeconds: 4 }],
    state: { initial: { added: [] } },
    thread: { budget: { usd } },
  });

/** Notes the messages that each run's prompts held. */
function modelsFor(world: World, heard: Map<string, string[]>): Providers {
  const calls = [1, 2].map(() => ({ tool: 'add', arguments: '{}' }));
  return {
    of: async () => ({
      async complete({ entries }) {
        const messages = entries.flatMap(({ role, text }) => (role === 'user' ? text : []));
        heard.set(messages.at(-1) ?? '', messages);
        await world.sleep(world.pick([0, 300, 3000]));
        const answer = {
          text: '',
          calls: entries.at(-1)?.role === 'user' ? calls : [],
          finish: 'complete' as const,
        };
        return { answer, usage: { inputTokens: 10, outputTokens: 100 } };
      },
    }),
  };
}

async function work(world: World, fleet: Fleet, trouble: number): Promise<never> {
  async function perform({ id, lease, tool, runId, state, attempt }: ClaimedCall): Promise<void> {
    if (attempt < 3 && world.chance(trouble)) return;
    const added = [...(state?.added as string[]), runId];
    const item = { id, lease, result: added.length, state: tool === 'add' ? { added } : undefined };
    await fleet.call('tools', ({ calls }) => calls.settle(TENANT, { items: [item] }));
  }
  for (; ; await world.sleep(500)) {
    const claim = { tools: ['add', 'size'], max: 3, waitSeconds: 0, claimId: `${world.random()}` };
    await Promise.all(
      (await fleet.call('tools', ({ claims }) => claims.take(TENANT, claim))).map(perform),
    );
  }
}

async function check(
  fleet: Fleet,
  runs: Run[],
  heard: Map<string, string[]>,
  capUsd: string,
): Promise<void> {
  const [spoke, added]: [string[], string[]] = [[], []];
  for (const { id } of runs) {
    if (heard.has(id))
      assert.deepEqual(heard.get(id), [...spoke, id], 'A prompt had the wrong history');
    const journal = await fleet.call('orchestrator', ({ runs }) =>
      runs.journal.history({ tenant: TENANT, id }, 0, 10_000),
    );
    const events = journal.flatMap((entry) => entry.events);
    if (events.some(({ type }) => type === 'model.answered')) spoke.push(id);
    for (const event of events) if (event.type === 'tool.finished' && !event.error) added.push(id);
  }
  const thread = await fleet.call('orchestrator', ({ threads }) => threads.get(ADMIN, 'one'));
  assert.deepEqual(
    thread.states.tally?.added ?? [],
    added,
    'A change of state was lost or made twice',
  );
  assert.deepEqual(
    [thread.activeRunId, thread.queuedRunIds],
    [null, []],
    'P1: the thread is still busy',
  );
  const spent = sumOf(runs.map(({ usage }) => usage.costUsd));
  assert.equal(toNanos(thread.usage.costUsd), spent, 'P7: the thread and its runs disagree');
  assert.ok(spent <= toNanos(capUsd), "P4: over the thread's cap");
}

/** Gives the ended runs in the order in which they were started. It throws if a promise breaks. */
export function simulateThread(scenario: Scenario): Promise<Run[]> {
  const { trouble, capUsd } = scenario;
  return inWorld(scenario, async (world: World, store: StoreAdapter, fail) => {
    const faults = new Faults(world, scenario.rates, scenario.crashPoint);
    const [network, heard] = [new Network(world, faults), new Map<string, string[]>()];
    const ground = {
      world,
      faults,
      network,
      store,
      config: configWith(),
      providers: modelsFor(world, heard),
    };
    const fleet = new Fleet({ ...ground, receiver: async () => new Response() }, scenario.replicas);
    void world.sleep(FAULTS_LAST_MS).then(() => ((faults.rates = NO_FAULTS), (world.slowness = 0)));
    await fleet.call('orchestrator', ({ agents }) => agents.save(ADMIN, agentWith(capUsd)));
    for (let i = 0; i < scenario.replicas; i++) work(world, fleet, trouble).catch(fail);

    const ids = Array.from({ length: RUNS }, (_, i) => `run-${i}`);
    for (const id of ids) {
      await fleet.call('orchestrator', ({ threads }) =>
        threads.start(ADMIN, { id, agent: 'tally', input: id, threadId: 'one' }),
      );
      if (world.chance(2 * trouble))
        world
          .sleep(world.random() * 15_000)
          .then(() => fleet.call('orchestrator', ({ runs }) => runs.cancel(ADMIN, id)))
          .catch(fail);
    }
    const ended = (): Run[] => {
      const results = network
        .unread('results')
        .map(({ value }) => JSON.parse(String(value)) as Run);
      return ids.flatMap((id) => results.find((run) => run.id === id) ?? []);
    };
    while (ended().length < RUNS) await world.sleep(1000);
    faults.rates = NO_FAULTS;
    await world.sleep(scenario.restMs);
    assert.deepEqual(network.unread('dead-letters'), []);
    await check(fleet, ended(), heard, capUsd);
    return ended();
  });
}
