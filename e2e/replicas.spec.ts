import { randomUUID } from 'node:crypto';
import { clusterSettings } from '@belay/config';
import { SERVICES } from '@belay/messages';
import { startOnCluster } from '@belay/runtime';
import { api } from './cases/api.ts';
import { callsThenDone } from './support/provider.ts';
import { useStack } from './support/stack.ts';
import { OVER_500, REFUND, request } from './support/tenant.ts';
import { times, until } from './support/waiting.ts';

const BEHIND_GATEWAY = SERVICES.filter((service) => service !== 'gateway');

// Two replicas of every service. The gateway sends all requests to the first, and Kafka gives half
// of the work to the second.
const test = useStack(async (stack) => {
  const settings = clusterSettings({
    BELAY_KAFKA_BROKERS: process.env.TEST_KAFKA_BROKER,
    BELAY_MONGO_URL: `${process.env.TEST_MONGO_URL}/${randomUUID()}`,
    BELAY_TOPIC_PREFIX: `${randomUUID()}.`,
    BELAY_CONFIG: stack.config,
    BELAY_HOST: '127.0.0.1',
    PORT: '0',
  });
  stack.serve = (services, changes) =>
    startOnCluster(services, { ...settings, adminKey: stack.adminKey, ...changes });
  stack.replicas = await times(2, () => stack.serve(BEHIND_GATEWAY));
  const serviceUrls = Object.fromEntries(
    BEHIND_GATEWAY.map((service) => [service, stack.replicas[0].url]),
  );
  const gateway = await stack.serve(['gateway'], { serviceUrls });
  stack.url = gateway.url;
  stack.stop = () => Promise.all([gateway, ...stack.replicas].map((runtime) => runtime.stop()));
});

api(test);

describe('two replicas', () => {
  test('decide each approval once and hand each call out once', async (t, { replicas }) => {
    const onBoth = (path, body) =>
      Promise.all(replicas.map(({ url }, i) => request(url, t.key, 'POST', path, body(i))));
    const model = t.model(callsThenDone(['refund', { amount: 4000 }]));
    const agent = await t.agent(model, { tools: [REFUND], policy: [OVER_500] });
    const runs = await times(20, async () => {
      const run = await t.start(agent);
      const [approval] = await t.pending(run);
      const answers = await onBoth(`/v1/approvals/${approval.id}/decision`, (i) => ({
        decision: 'modify',
        arguments: { amount: i },
      }));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
      return { ...run, amount: answers.findIndex(({ status }) => status === 200) };
    });

    const claimed = [];
    await until(async () => {
      const answers = await onBoth('/v1/tool-calls/claim', () => ({ tools: ['refund'], max: 3 }));
      const calls = answers.flatMap(({ body }) => body.items);
      await Promise.all(calls.map((call) => t.settle(call, { result: 'paid' })));
      return claimed.push(...calls) >= runs.length;
    });
    await Promise.all(runs.map(t.end));
    const paid = claimed.map((call) => `${call.runId} ${call.arguments.amount}`).sort();
    expect([paid, model.requests.length]).toEqual([
      runs.map(({ id, amount }) => `${id} ${amount}`).sort(),
      40,
    ]);
    await t.spend({}, ([item]) => item?.costUsd === '0.80');
  });

  test.alone('the gateway says which service it cannot reach', async (t, stack) => {
    const gone = await stack.serve(['gateway']);
    await gone.stop();
    const gateway = await stack.serve(['gateway'], { serviceUrls: { orchestrator: gone.url } });
    const detailOf = async (path) => (await request(gateway.url, t.key, 'GET', path)).body.detail;
    expect(await detailOf('/v1/runs/a')).toMatch(/^orchestrator did not answer/);
    expect(await detailOf('/v1/spend')).toMatch(/BELAY_BUDGET_LEDGER_URL/);
    expect(await detailOf('/readyz')).toMatch(/BELAY_TOOL_RUNNER_URL.*orchestrator/);
    await gateway.stop();
  });

  test.alone('one takes over when the other stops', async (t, stack) => {
    const agent = await t.agent('echo');
    const runs = await times(20, () => t.start(agent));
    await stack.replicas.pop().stop();
    runs.push(...(await times(20, () => t.start(agent))));
    expect(new Set((await Promise.all(runs.map(t.end))).map(({ output }) => output))).toEqual(
      new Set(['go']),
    );
  });
});
