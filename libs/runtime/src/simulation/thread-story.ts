import assert from 'node:assert/strict';
import type { Providers } from '@belay/llm-router';
import { AgentDefinition, type ClaimedCall, costOf, type Run, toNanos } from '@belay/messages';
import { unless } from './actors.ts';
import type { Fleet } from './fleet.ts';
import type { Witness } from './invariants/facts.ts';
import { checkBooks } from './ledger-promises.ts';
import { checkRuns, sumOf } from './promises.ts';
import { ADMIN, price, TENANT } from './refund-story.ts';
import type { Scenario } from './scenarios.ts';
import { type Account, inWorld, Stage } from './stage.ts';
import type { World } from './world.ts';

// Runs on one thread, each of which adds its id to a shared list by two calls.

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
function modelsFor(world: World, witness: Witness, heard: Map<string, string[]>): Providers {
  const calls = [1, 2].map(() => ({ tool: 'add', arguments: '{}' }));
  return {
    of: async () => ({
      async complete({ entries }) {
        const messages = entries.flatMap(({ role, text }) => (role === 'user' ? text : []));
        const [runId = '', usage] = [messages.at(-1), { inputTokens: 10, outputTokens: 100 }];
        heard.set(runId, messages);
        witness({ type: 'billed', runId, nanos: costOf(usage, price) });
        await world.sleep(world.pick([0, 300, 3000]));
        const answer = {
          text: '',
          calls: entries.at(-1)?.role === 'user' ? calls : [],
          finish: 'complete' as const,
        };
        return { answer, usage };
      },
    }),
  };
}

function work(stage: Stage): Promise<never> {
  const { world, fleet } = stage;
  async function perform(call: ClaimedCall): Promise<void> {
    const { id, lease, tool, runId, state, attempt } = call;
    stage.witness({ type: 'effect', call });
    if (attempt < 3 && world.chance(stage.scenario.trouble)) return;
    const added = [...(state?.added as string[]), runId];
    const item = { id, lease, result: added.length, state: tool === 'add' ? { added } : undefined };
    await fleet.call('tools', ({ calls }) => calls.settle(TENANT, { items: [item] }));
  }
  return stage.poll('tool_calls', 500, async () => {
    const claim = { tools: ['add', 'size'], max: 3, waitSeconds: 0, claimId: `${world.random()}` };
    const calls = await fleet.call('tools', ({ claims }) => claims.take(TENANT, claim));
    return Promise.all(calls.map(perform));
  });
}

/** A call that was lost too often waits for an operator, though its tool is idempotent. */
function operate(stage: Stage): Promise<never> {
  const { fleet } = stage;
  const decision = { decision: 'retry' } as const;
  return stage.poll('approvals', 2000, async () => {
    const query = { status: 'pending', limit: 10 } as const;
    const { items } = await fleet.call('approvals', (approvals) => approvals.list(ADMIN, query));
    for (const { id } of items) {
      stage.witness({ type: 'vote', approvalId: id, person: ADMIN.actor.name, decision });
      await fleet
        .call('approvals', (approvals) => approvals.decide(ADMIN, id, decision))
        .catch(unless('conflict'));
    }
    return items;
  });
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

/** Runs the story on the real machines. It throws, naming the seed, if a promise breaks. */
export function simulateThread(scenario: Scenario): Promise<Account> {
  const { trouble, capUsd } = scenario;
  const terms = {
    agent: agentWith(capUsd),
    budgets: {},
    needsApproval: () => false,
    isRightOutput: (output: unknown) => output === '',
  };
  const heard = new Map<string, string[]>();
  const stageIn = (world: World): Stage =>
    new Stage(world, scenario, terms, (witness) => modelsFor(world, witness, heard));

  return inWorld(scenario, stageIn, async (stage) => {
    const { world, fleet, history } = stage;
    await stage.saveTerms();
    for (let i = 0; i < scenario.replicas; i++) work(stage).catch(world.fail);
    operate(stage).catch(world.fail);

    const ids = scenario.amounts.map((_, i) => `run-${i}`);
    for (const id of ids) {
      await fleet.call('orchestrator', ({ threads }) =>
        threads.start(ADMIN, { id, agent: 'tally', input: id, threadId: 'one' }),
      );
      stage.witness({ type: 'accepted', runId: id });
      if (world.chance(2 * trouble))
        world
          .sleep(world.random() * 15_000)
          .then(() => fleet.call('orchestrator', ({ runs }) => runs.cancel(ADMIN, id)))
          .catch(world.fail);
    }
    await stage.ends(ids.length);
    // By a task, which nothing checks before the thread's row does.
    const task = {
      id: 'stranger',
      agent: 'tally',
      input: 'stranger',
      threadId: 'one',
      user: 'eve',
      tenant: TENANT,
    };
    if (trouble > 0 && !scenario.rates.loss) {
      stage.network.publish([
        { topic: 'tasks', key: null, value: JSON.stringify(task), headers: {} },
      ]);
      ids.push(task.id);
      await stage.ends(ids.length);
      assert.ok(!heard.has(task.id), "P8: a user's run read another's thread");
    }
    const account = await stage.rest();
    const inOrder = ids.flatMap((id) => history.results.get(id) ?? []);
    await check(fleet, inOrder, heard, capUsd);
    await checkRuns(fleet, inOrder, history);
    await checkBooks(fleet, account);
    return account;
  });
}
