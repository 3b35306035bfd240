import { equal, ok } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startChild } from '@belay/servers';
import { OUTPUT, USAGE } from '../../refund.mjs';
import { runTool, WORKLOADS } from '../../workloads.mjs';
import { clientOf, untilItWorks } from './http.mjs';

export const agentOf = ({ instructions, tools }) => ({
  name: 'refund',
  instructions,
  models: ['model'],
  tools: tools.map(({ run, ...tool }) => tool),
  policy: [{ tool: 'issue_refund', when: 'args.amount > 500', action: 'require_approval' }],
  budget: { usd: '1' },
  maxTurns: 200,
  output: { schema: OUTPUT },
});

export function configOf(baseUrl) {
  const price = { inputPerMillion: '3', outputPerMillion: '15' };
  return { models: { model: { provider: 'openai-compatible', baseUrl, model: 'refund', price } } };
}

/** Spend and traces trail the runs, and their cost must be counted too. */
export const untilCaughtUp = (modelCalls, { trace, spend }) =>
  untilItWorks(async () => {
    ok((await trace()).spans[0].end, "The last run's trace is not whole.");
    const { total } = await spend();
    equal(total.outputTokens, modelCalls * USAGE.completion_tokens, 'The spend is not whole.');
  });

/** Starts Belay by a Node command that takes the flags of `belay dev`, with a `--port` for each replica. */
export async function launchBelay(command, { folder, modelUrl, replicas = 1 }) {
  const [ports, key, config] = [[], randomUUID(), join(folder, 'belay.yaml')];
  while (ports.length < replicas) ports.push(await freePort());
  writeFileSync(config, JSON.stringify(configOf(modelUrl)));
  const flags = ['--data', join(folder, 'data'), '--config', config];
  for (const port of ports) flags.push('--port', String(port));
  const program = startChild(process.execPath, [...command, ...flags], {
    env: { ...process.env, BELAY_ADMIN_KEY: key },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  for (const port of ports) await untilItWorks(() => clientOf([port])('GET', '/readyz'));
  const stopping = new AbortController();
  const clientWith = (token) => clientOf(ports, { authorization: `Bearer ${token}` });
  return {
    pid: program.process.pid,
    ports,
    key,
    admin: clientWith(key),
    clientWith,
    stopped: stopping.signal,
    stop() {
      stopping.abort();
      return program.stop();
    },
  };
}

/** Saves the agent for the tenant of `send`, is its worker, and gives what asks for a refund. */
export async function serveRefunds(send, stopped, workload = WORKLOADS.short) {
  await send('PUT', '/v1/agents/refund', agentOf(workload));
  const unlessStopped = (error) => stopped.aborted || Promise.reject(error);
  async function work() {
    const claim = { tools: workload.tools.map(({ name }) => name), max: 100, waitSeconds: 20 };
    while (!stopped.aborted) {
      const { items: calls } = await send('POST', '/v1/tool-calls/claim', claim);
      const items = calls.map((call) => ({
        id: call.id,
        lease: call.lease,
        result: runTool(workload, call.tool, call.arguments),
      }));
      if (items.length > 0) send('POST', '/v1/tool-calls/settle', { items }).catch(unlessStopped);
    }
  }
  Promise.all([work(), work()]).catch(unlessStopped);
  return (id, more) =>
    send('POST', '/v1/runs?wait=300', {
      id,
      agent: 'refund',
      input: workload.inputOf(id),
      ...more,
    });
}

export async function startBelay(command, setting) {
  const { admin, stopped, stop } = await launchBelay(command, setting);
  const run = await serveRefunds(admin, stopped, setting.workload);
  let lastId;
  return {
    async refund(id) {
      const { output } = await run(id);
      lastId = id;
      return output;
    },
    caughtUp: (modelCalls) =>
      untilCaughtUp(modelCalls, {
        trace: () => admin('GET', `/v1/runs/${lastId}/trace`),
        spend: () => admin('GET', '/v1/spend'),
      }),
    stop,
  };
}
