import type { Provider } from '@belay/llm-router';
import { AgentDefinition, BudgetDefinition, type Prompt } from '@belay/messages';
import { digest } from '@belay/store';
import { CountingStore } from './counting-store.ts';
import { ADMIN, TENANT } from './refund-story.ts';
import { calm } from './scenarios.ts';
import { inWorld, Stage } from './stage.ts';
import { count, type Tally } from './tally.ts';
import type { World } from './world.ts';

// What one run costs in messages, writes and bytes. Time is virtual, so no machine changes a figure.

export const RUNS = {
  short: { lookups: 1, instructions: 100, otherTools: 0, resultBytes: 50, saidBytes: 0 },
  long: { lookups: 14, instructions: 8000, otherTools: 18, resultBytes: 4000, saidBytes: 250 },
};

type Shape = (typeof RUNS)['short'];

export interface Counts {
  /** By topic. */
  messages: Tally;
  bytesSent: Tally;
  /** By collection. */
  writes: Tally;
  alarmsCleared: Tally;
  bytesStored: Tally;
  /** Of its input, and of what its model and its tools said. */
  content: number;
  writesInSeries: number;
  tripsInSeries: number;
}

const textOf = (seed: unknown, length: number): string =>
  ''.padEnd(length, digest(JSON.stringify(seed)));

function agentOf({ instructions, otherTools }: Shape): AgentDefinition {
  const others = Array.from({ length: otherTools }, (_, i) => ({
    name: `other_${i}`,
    description: textOf(i, 300),
  }));
  return AgentDefinition.parse({
    name: 'refund',
    instructions: textOf('rules', instructions),
    models: ['primary'],
    maxOutputTokens: 100,
    maxTurns: 20,
    tools: [{ name: 'lookup', idempotent: true }, { name: 'refund' }, ...others],
    policy: [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }],
    budget: { usd: '100' },
    output: { schema: { type: 'object', required: ['refunded'] } },
  });
}

function answerTo({ entries }: Prompt, { lookups, saidBytes }: Shape) {
  const page = entries.filter(({ role }) => role === 'tool').length;
  if (page > lookups) return { text: '{"refunded":true}', calls: [] };
  const call = { tool: page < lookups ? 'lookup' : 'refund', arguments: `{"amount":${page}}` };
  return { text: textOf(page, saidBytes), calls: [call] };
}

/** One run after a first, which has stored what all share. Each write and each trip takes the time that is given. */
function measure(shape: Shape, writeMs: number, tripMs: number) {
  let store: CountingStore;
  let counts = { messages: {}, bytesSent: {}, content: 0, endedAt: 0 };
  const said = <Value>(value: Value): Value => {
    counts.content += JSON.stringify(value).length;
    return value;
  };
  const model: Provider = {
    complete: async (prompt) => ({
      answer: { ...said(answerTo(prompt, shape)), finish: 'complete' },
      usage: { inputTokens: 100, outputTokens: 20 },
    }),
  };

  function stageIn(world: World): Stage {
    const terms = {
      agent: agentOf(shape),
      budgets: { all: BudgetDefinition.parse({ usd: '1000000' }) },
      needsApproval: () => false,
      isRightOutput: () => true,
    };
    const wait = (): Promise<void> => world.sleep(writeMs);
    const sabotage: Stage['scenario']['sabotage'] = {
      store: (inner) => (store = new CountingStore(inner, wait)),
    };
    const stage = new Stage(world, { ...calm, sabotage, isPlain: true }, terms, () => ({
      of: async () => model,
    }));
    const publish = stage.network.publish.bind(stage.network);
    stage.network.publish = (records) => {
      for (const { topic, value } of records) {
        count(counts.messages, topic);
        count(counts.bytesSent, topic, value?.length);
        if (topic === 'results') counts.endedAt = world.now;
      }
      world.after(world.outside, tripMs, () => publish(records));
    };
    return stage;
  }

  /** As a worker's long poll does, it is waiting when a call arrives. */
  async function work({ fleet, world }: Stage): Promise<never> {
    const claim = { tools: ['lookup', 'refund'], max: 1, waitSeconds: 1 };
    const { signal } = new AbortController();
    const tools = await fleet.call('tools', async (service) => service);
    for (;;) {
      const calls = await tools.claims.standBy(TENANT, claim, signal, world.sleep(60_000));
      const items = calls.map(({ id, lease, tool }) => {
        const result = said(textOf(id, tool === 'lookup' ? shape.resultBytes : 50));
        return { id, lease, result };
      });
      tools.calls.settle(TENANT, { items }).catch(world.fail);
    }
  }

  return inWorld(calm, stageIn, async (stage) => {
    await stage.saveTerms();
    work(stage).catch(stage.world.fail);
    let startedAt = 0;
    for (const [i, id] of ['first', 'second'].entries()) {
      counts = { messages: {}, bytesSent: {}, content: 0, endedAt: 0 };
      store.reset();
      startedAt = stage.world.now;
      const request = { id, agent: 'refund', input: said({ runId: id, text: 'Please refund.' }) };
      await stage.fleet.call('orchestrator', ({ runs }) => runs.start(ADMIN, request));
      const { error } = (await stage.ends(i + 1))[i] ?? {};
      if (error) throw new Error(error.message);
      await stage.rest();
    }
    const { endedAt, ...sent } = counts;
    return { ...sent, ...store.counts(), ms: endedAt - startedAt };
  });
}

export async function countRun(name: keyof typeof RUNS): Promise<Counts> {
  const { ms: writesInSeries, ...counts } = await measure(RUNS[name], 1, 0);
  const { ms: tripsInSeries } = await measure(RUNS[name], 0, 1);
  return { ...counts, writesInSeries, tripsInSeries };
}
