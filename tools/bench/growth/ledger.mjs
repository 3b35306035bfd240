// One tenant's ledger works off a backlog of holds, on Kafka and MongoDB, with no other service beside it.
import { deepEqual, ok } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectKafka } from '@belay/bus';
import { freePort, startChild, startServers } from '@belay/servers';
import { createLog } from '@belay/telemetry';
import { CLI } from '../contenders/embedded.mjs';
import { clientOf, untilItWorks } from '../contenders/shared/http.mjs';
import { inputOf, INSTRUCTIONS, OUTPUT, TOOLS } from '../refund.mjs';
import { cpuMs } from '../usage.mjs';

const [HOLDS, WARM_UP_HOLDS, OPEN_AT_ONCE, HOLDS_IN_A_SEND] = [300_000, 60_000, 1000, 250];
const BUDGET = { usd: '1000000', period: 'day', timeZone: 'Europe/Berlin' };
const CHARGE = { inputTokens: 200, outputTokens: 20, nanos: '900000', model: 'model' };
const TOKENS_OF_A_CALL = CHARGE.inputTokens + CHARGE.outputTokens;
const tools = TOOLS.map(({ run, idempotent, ...offered }) => offered);

const refOf = (n) => ({ id: `model_${String(n).padStart(32, '0')}`, runId: `run-${n}` });

const requestOf = (n) => ({
  type: 'hold.request',
  ...refOf(n),
  user: null,
  labels: {},
  inputTokenBound: 2000,
  cap: { usd: '1' },
  spent: { inputTokens: 0, outputTokens: 0, nanos: '0' },
  call: {
    agent: 'refund',
    models: ['model'],
    transcript: {
      v: 1,
      previous: null,
      entries: [
        { role: 'system', text: INSTRUCTIONS, tools, outputSchema: OUTPUT },
        { role: 'user', text: inputOf(n) },
      ],
    },
    maxOutputTokens: 4096,
    activeMsLeft: 600_000,
    isRepair: false,
    isLive: false,
  },
});

/** Grants are numbered in order, and the budget took the first number. */
const closeOf = (n) => ({
  type: 'hold.close',
  ...refOf(n),
  grant: n + 2,
  charges: [{ ...CHARGE, estimated: false, priced: true, purpose: 'answer' }],
});

const recordOf = (body) => ({
  topic: 'ledger',
  key: 'default/',
  value: JSON.stringify({ v: 2, id: `${body.type}/${body.id}/`, tenant: 'default', body }),
  headers: { traceparent: `00-${randomUUID().replaceAll('-', '')}-00f067aa0ba902b7-01` },
});

async function fillTopic(broker) {
  const settings = { brokers: [broker], topicPrefix: 'belay.', partitions: 1 };
  const bus = await connectKafka(settings, createLog('bench', 'error'));
  for (let first = 0; first < HOLDS + OPEN_AT_ONCE; first += HOLDS_IN_A_SEND) {
    const bodies = Array.from({ length: HOLDS_IN_A_SEND }, (_, i) => first + i).flatMap((n) => [
      ...(n < HOLDS ? [requestOf(n)] : []),
      ...(n >= OPEN_AT_ONCE ? [closeOf(n - OPEN_AT_ONCE)] : []),
    ]);
    await bus.send(bodies.map(recordOf));
  }
  await bus.close();
}

async function whenSettled({ send, pid }, atLeast) {
  let holds;
  await untilItWorks(async () => {
    holds = (await send('GET', '/v1/budgets/all')).spentTokens / TOKENS_OF_A_CALL;
    ok(holds >= atLeast, `Only ${holds} holds were settled.`);
  });
  return { holds, at: performance.now(), cpu: cpuMs({ of: pid }) };
}

async function startLedger(servers, folder) {
  const [port, key, config] = [await freePort(), randomUUID(), join(folder, 'belay.yaml')];
  const price = { inputPerMillion: '3', outputPerMillion: '15' };
  writeFileSync(config, JSON.stringify({ models: { model: { provider: 'scripted', price } } }));
  const child = startChild(process.execPath, [CLI, 'serve', 'gateway', 'budget-ledger'], {
    env: {
      ...process.env,
      BELAY_KAFKA_BROKERS: servers.kafkaBroker,
      BELAY_KAFKA_PARTITIONS: '1',
      BELAY_MONGO_URL: servers.mongoUrl,
      BELAY_CONFIG: config,
      BELAY_ADMIN_KEY: key,
      BELAY_HOST: '127.0.0.1',
      PORT: String(port),
    },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const send = clientOf([port], { authorization: `Bearer ${key}` });
  await untilItWorks(() => send('GET', '/v1/budgets'));
  return { pid: child.process.pid, send, stop: () => child.stop() };
}

export async function measureLedger(folder) {
  const servers = await startServers(folder);
  let ledger;
  try {
    ledger = await startLedger(servers, folder);
    await ledger.send('PUT', '/v1/budgets/all', BUDGET);
    await ledger.stop();
    await fillTopic(servers.kafkaBroker);

    ledger = await startLedger(servers, folder);
    const from = await whenSettled(ledger, WARM_UP_HOLDS);
    const to = await whenSettled(ledger, HOLDS);
    await untilItWorks(async () => {
      const { spentTokens, heldTokens } = await ledger.send('GET', '/v1/budgets/all');
      deepEqual([spentTokens, heldTokens], [HOLDS * TOKENS_OF_A_CALL, 0]);
    });
    const holds = to.holds - from.holds;
    return {
      holdsPerSecond: Math.round((1000 * holds) / (to.at - from.at)),
      cpuMsPerHold: Number(((to.cpu - from.cpu) / holds).toFixed(3)),
    };
  } finally {
    await ledger?.stop();
    await servers.stop();
  }
}
