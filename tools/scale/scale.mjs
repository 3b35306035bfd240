// Measures long runs and many waiting ones. docs/reference/quotas.md has the figures.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Belay, tool } from '@belay/sdk';
import { Command } from 'commander';
import { z } from 'zod';
import { whole } from '../../apps/cli/dist/commands/values.js';
import { startStack } from './stack.mjs';

const [TASKS_IN_A_SEND, CALLERS] = [1000, 200];
const GATED = { agent: 'gated', input: 'again' };
/** Longer than a service caches a machine that it does not use. */
const COOLING_MS = 40_000;

const options = new Command('npm run scale --')
  .option('--cluster', 'on Kafka and MongoDB, with all services in this process')
  .option('--turns <count>', 'of the long run', whole, 1000)
  .option('--approvals <count>', 'how many runs come to wait', whole, 100_000)
  .parse()
  .opts();

const folder = mkdtempSync(join(tmpdir(), 'belay-scale-'));
const key = randomUUID();
const stack = await startStack(folder, key, options.cluster);
const belay = new Belay({ url: stack.url, key, retrySeconds: 600 });
const tools = [{ name: 'step', repeatable: true, inputSchema: { type: 'object' } }];

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
const secondsSince = (start) => `${((performance.now() - start) / 1000).toFixed(1)} s`;
function liveHeap() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

async function longRun(turns) {
  let left = turns - 1;
  const run = () => (--left > 0 ? 'again' : 'enough').padEnd(1000, '.');
  const worker = belay.worker({ tools: [tool({ name: 'step', input: z.object({}), run })] });
  const [before, start] = [await stack.storedBytes(), performance.now()];
  const { id } = await belay.start({ agent: 'long', input: 'again', maxTurns: turns });
  const { status, output, error } = await belay.wait(id);
  if (output !== 'Done.' || left !== 0)
    throw new Error(`The long run ${status}. ${error?.message}`);
  const took = secondsSince(start);
  await Promise.all([worker.stop(), sleep(3000)]);
  const stored = megabytes((await stack.storedBytes()) - before);
  console.log(`${turns} turns, each with a result of 1 KB: ${took}, and ${stored} stored.`);
}

async function sendTasks(count) {
  const task = { topic: 'tasks', key: null, value: JSON.stringify(GATED), headers: {} };
  for (let left = count; left > 0; left -= TASKS_IN_A_SEND)
    await stack.bus.send(Array(Math.min(TASKS_IN_A_SEND, left)).fill(task));
}

/** No other program can write to the embedded runtime's topics. */
function startRuns(count) {
  let left = count;
  async function caller() {
    while (left-- > 0) await belay.start(GATED);
  }
  return Promise.all(Array.from({ length: CALLERS }, caller));
}

async function waitingRuns(count) {
  await sleep(COOLING_MS);
  const [heap, before, start] = [liveHeap(), await stack.storedBytes(), performance.now()];
  const offered = options.cluster ? sendTasks(count) : startRuns(count);
  let peak = 0;
  for (let pending = 0; pending < count; await sleep(10_000)) {
    pending = await stack.pendingApprovals();
    const now = liveHeap();
    peak = Math.max(peak, now);
    console.error(`${pending} of ${count} wait, with a heap of ${megabytes(now)}`);
  }
  await offered;
  console.log(
    `A backlog of ${count} runs: ${secondsSince(start)}, at most ${megabytes(peak)} of heap.`,
  );
  await sleep(COOLING_MS);
  console.log(`Heap before: ${megabytes(heap)}. While all wait: ${megabytes(liveHeap())}.`);
  console.log(
    `Stored for each: ${Math.round(((await stack.storedBytes()) - before) / count)} bytes.`,
  );

  const asked = performance.now();
  const [{ id, runId }] = (await belay.approvals({ status: 'pending' })).items;
  await belay.decide(id, { decision: 'reject', reason: 'That is enough.' });
  const { status } = await belay.wait(runId);
  console.log(`To list them, decide one and see its run ${status}: ${secondsSince(asked)}.`);
}

try {
  await belay.saveAgent({ name: 'long', models: ['stepper'], tools, maxActiveSeconds: 3600 });
  const policy = [{ tool: 'step', action: 'require_approval', expiresInSeconds: 86_400 }];
  await belay.saveAgent({ name: 'gated', models: ['stepper'], tools, policy });
  await longRun(Math.max(2, Math.ceil(options.turns / 10)));
  await longRun(Math.max(2, options.turns));
  await waitingRuns(options.approvals);
} finally {
  await stack.stop();
  rmSync(folder, { recursive: true });
}
