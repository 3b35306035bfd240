import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { ON_REPLICAS, SLOW_ON_REPLICAS } from './cases/index.ts';
import { follow } from './support/live.ts';
import { callsThenDone, speech } from './support/provider.ts';
import { startReplicas } from './support/replicas.ts';
import { sideBySide } from './support/side-by-side.ts';
import { useStack } from './support/stack.ts';
import { inFullSuite } from './support/suite.ts';
import { OVER_500, REFUND, request } from './support/tenant.ts';
import { latch, times, until } from './support/waiting.ts';

const test = useStack(startReplicas);

sideBySide(test, [...ON_REPLICAS, ...inFullSuite(...SLOW_ON_REPLICAS)]);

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

  test('both stream the tokens of a call, whichever makes it', async (t, { replicas }) => {
    const rest = latch();
    const agent = await t.agent(t.model(() => ({ pieces: speech('Early ', rest, 'and late') })));
    const runs = await times(8, () => t.start(agent));
    const readers = await Promise.all(
      runs.flatMap((run) => replicas.map(({ url }) => follow(url, t.key, run))),
    );
    await until(() => readers.every((reader) => reader.said() === 'Early '));
    rest.open();
    await Promise.all(readers.map(({ ended }) => ended));
    expect(readers.map((reader) => reader.said())).toEqual(Array(16).fill('Early and late'));
  });

  test('let a reader leave one, come back to the other and cancel there', async (t, {
    replicas,
  }) => {
    const model = t.model(() => ({ pieces: speech('Early ', latch()) }));
    const run = await t.start(await t.agent(model));
    const headers = { authorization: `Bearer ${t.key}`, accept: 'text/event-stream' };
    await until(() => model.requests.length > 0);
    await (await fetch(`${replicas[0].url}/v1/runs/${run.id}/events`, { headers })).body.cancel();

    const reader = await follow(replicas[1].url, t.key, run);
    await until(() => reader.said() === 'Early ');
    expect(model.requests[0].isClosed).toBe(false);
    await request(replicas[1].url, t.key, 'POST', `/v1/runs/${run.id}/cancel`, {});
    expect((await reader.ended).at(-1).type).toBe('run.cancelled');
    await until(() => model.requests[0].isClosed);
  });

  test.alone(
    'approval-service checks keys itself, and serves only its own routes',
    async (t, stack) => {
      const alone = await stack.serve(['approval-service']);
      const { run } = await t.refundRun(4000, { policy: [OVER_500] });
      const [{ id }] = await t.pending(run);
      const [viewer, approver] = [
        await t.person('v', ['viewer']),
        await t.person('a', ['approver']),
      ];
      const decide = async (key) =>
        (
          await request(alone.url, key, 'POST', `/v1/approvals/${id}/decision`, {
            decision: 'approve',
          })
        ).status;
      expect([
        await decide('wrong'),
        await decide(viewer.key),
        await decide(stack.adminKey),
        await decide(approver.key),
        (await request(alone.url, t.key, 'GET', `/v1/runs/${run.id}`)).status,
      ]).toEqual([401, 403, 404, 200, 404]);
      await alone.stop();
    },
  );

  test('the gateway serves the next request on a connection whose body was refused', async (t, {
    url,
  }) => {
    const [socket, body] = [connect(new URL(url).port, '127.0.0.1'), 'x'.repeat(30e6)];
    const head = (line) => `${line} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${t.key}\r\n`;
    socket.write(`${head('POST /v1/runs')}content-length: ${body.length}\r\n\r\n${body}`);
    socket.write(`${head('GET /healthz')}connection: close\r\n\r\n`);
    expect(await text(socket)).toMatch(/^HTTP\/1.1 (413|503).*HTTP\/1.1 200/s);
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
