// Times what the console's lists ask for, with many runs stored. docs/operations/console.md has the figures.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Belay } from '@belay/sdk';
import { Command } from 'commander';
import { whole } from '../../apps/cli/dist/commands/values.js';
import { startStack } from './stack.mjs';

const [CALLERS, USERS, TRIES] = [200, 1000, 9];

/** Gives each run about as many words as a short conversation with a few calls has. */
const FILLER = Array.from({ length: 100 }, (_, i) => `word${i}`).join(' ');

const options = new Command('npm run scale-lists --')
  .option('--cluster', 'on Kafka and MongoDB, with all services in this process')
  .option('--runs <count>', 'how many ended runs are stored', whole, 100_000)
  .parse()
  .opts();

const folder = mkdtempSync(join(tmpdir(), 'belay-scale-'));
const key = randomUUID();
const stack = await startStack(folder, key, options.cluster);
const belay = new Belay({ url: stack.url, key, retrySeconds: 600 });

async function fill(count) {
  let made = 0;
  async function caller() {
    while (made < count) {
      const number = made++;
      if (number % 10_000 === 0) console.error(`${number} of ${count} runs`);
      const input = `Order ${number ? `A-${number}` : 'oldest'} was enough. ${FILLER}`;
      await belay.wait(
        await belay.start({ agent: 'short', input, user: `user-${number % USERS}` }),
      );
    }
  }
  await Promise.all(Array.from({ length: CALLERS }, caller));
  while ((await belay.runCounts()).byStatus.completed < count) await sleep(1000);
}

async function findOldest() {
  let page = { items: [], next: undefined };
  while (page.items.length === 0 && page.next !== null)
    page = await belay.runs({ search: 'oldest', after: page.next });
  if (page.items.length !== 1) throw new Error('The search did not find the oldest run.');
}

const limit = 50;
const REQUESTS = {
  'the newest runs': () => belay.runs({ limit }),
  "one user's runs": () => belay.runs({ limit, user: 'user-7' }),
  'the failed runs, of which there are none': () => belay.runs({ limit, status: 'failed' }),
  'a search that many match': () => belay.runs({ limit, search: 'order' }),
  'a search that only the oldest matches': findOldest,
  'a search with one exact match, and 111 in part': () => belay.runs({ limit, search: 'A-900' }),
  'the counts': () => belay.runCounts(),
  'spend by hour': () => belay.spend({ groupBy: 'hour' }),
  'spend by user': () => belay.spend({ groupBy: 'user', limit }),
  'audit records': () => belay.audit({ limit }),
};

try {
  await belay.saveAgent({ name: 'short', models: ['stepper'] });
  await fill(options.runs);
  await sleep(10_000);
  for (const [name, request] of Object.entries(REQUESTS)) {
    const times = [];
    while (times.length < TRIES) {
      const start = performance.now();
      await request();
      times.push(Math.round(performance.now() - start));
    }
    times.sort((a, b) => a - b);
    console.log(`${name}: median ${times[TRIES >> 1]} ms, at most ${times.at(-1)} ms`);
  }
} finally {
  await stack.stop();
  rmSync(folder, { recursive: true });
}
