// Takes a large file through `belay batch`, beside a chat of the same tenant. docs/guides/batches.md has the figures.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Belay } from '@belay/sdk';
import { Command } from 'commander';
import { whole } from '../../apps/cli/dist/commands/values.js';
import { privateMegabytesOfNode } from '../bench/usage.mjs';
import { startStack } from './stack.mjs';

const CLI = fileURLToPath(new URL('../../apps/cli/dist/main.js', import.meta.url));
const [TURNS_ALONE, PAUSE_MS, SAMPLES] = [100, 100, 10];

const { cluster, inputs, concurrency } = new Command('npm run scale-batch --')
  .option('--cluster', 'on Kafka and MongoDB, with all services in this process')
  .option('--inputs <count>', 'how many lines the file has', whole, 100_000)
  .option('--concurrency <count>', "the batch's", whole, 10)
  .parse()
  .opts();

const folder = mkdtempSync(join(tmpdir(), 'belay-scale-'));
const key = randomUUID();
const stack = await startStack(folder, key, cluster);
const belay = new Belay({ url: stack.url, key, retrySeconds: 600 });

/** A customer's turn, each on a new thread, for as long as `goesOn`. */
async function chat(when, goesOn) {
  const times = [];
  for (; goesOn(times.length); await sleep(PAUSE_MS)) {
    const start = performance.now();
    await belay.wait(await belay.start('chat', 'That is enough.', { threadId: randomUUID() }));
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  const at = (share) => times[Math.floor(share * times.length)].toFixed(0);
  console.log(
    `A chat's turn ${when}: median ${at(0.5)} ms, p95 ${at(0.95)} ms, of ${times.length}`,
  );
}

function writeInputs(file) {
  appendFileSync(file, 'input\n');
  for (let i = 0; i < inputs; i++)
    appendFileSync(file, `Invoice ${i} is enough. ${'Words. '.repeat(70)}\n`);
}

async function watch(command) {
  const start = performance.now();
  const seconds = () => ((performance.now() - start) / 1000).toFixed(0);
  let [most, shown] = [0, -1];
  for (; command.exitCode === null && command.signalCode === null; await sleep(250)) {
    const ofCommand = privateMegabytesOfNode({ of: command.pid });
    most = Math.max(most, ofCommand);
    const [{ counts, received } = {}] = (await belay.batches()).items;
    const sample = received === inputs ? Math.floor((SAMPLES * counts.completed) / inputs) : -1;
    if (sample === shown) continue;
    shown = sample;
    globalThis.gc();
    const heap = process.memoryUsage().heapUsed / 2 ** 20;
    const ofServer = privateMegabytesOfNode({ without: command.pid });
    console.log(
      `${counts.completed} completed after ${seconds()} s: the server's heap ${heap.toFixed(0)} MB, ` +
        `its memory ${ofServer.toFixed(0)} MB, the command's ${ofCommand.toFixed(0)} MB`,
    );
  }
  console.log(`The command ended after ${seconds()} s, and had at most ${most.toFixed(0)} MB.`);
}

try {
  for (const name of ['chat', 'reader']) await belay.saveAgent({ name, models: ['stepper'] });
  const file = join(folder, 'inputs.csv');
  writeInputs(file);
  await chat('as a warm-up', (turns) => turns < TURNS_ALONE / 4);
  await chat('alone', (turns) => turns < TURNS_ALONE);
  const args = ['batch', 'reader', file, '--budget', 1000, '--concurrency', concurrency, '--json'];
  const command = spawn(process.execPath, [CLI, ...args], {
    env: { ...process.env, BELAY_URL: stack.url, BELAY_KEY: key },
    stdio: 'inherit',
  });
  let isOver = false;
  const exited = once(command, 'exit').finally(() => (isOver = true));
  await Promise.all([watch(command), chat('beside the batch', () => !isOver)]);
  [process.exitCode] = await exited;
} finally {
  await stack.stop();
  rmSync(folder, { recursive: true });
}
