// Opens chats at an even rate, on Belay or straight on the model, and writes the figures to a file.
import { equal } from 'node:assert/strict';
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Pool } from 'undici';
import { command } from '../contenders/embedded.mjs';
import { launchBelay } from '../contenders/shared/belay.mjs';
import { keepRate } from '../load.mjs';
import { cpuMs, megabytes } from '../usage.mjs';

const [name, , folder] = process.argv.slice(2);
const [PER_SECOND, CHATS] = [50, 2000];
/** An answer takes 20 s, so 1,000 are open once the first has ended. */
const [FIRST_MS, GAP_MS, WORDS] = [200, 50, 400];

const model = fork(new URL('model.mjs', import.meta.url), [FIRST_MS, GAP_MS, WORDS].map(String));
const [modelPort] = await once(model, 'message');

async function onBelay() {
  const belay = await launchBelay(command, {
    folder,
    modelUrl: `http://127.0.0.1:${modelPort}/v1`,
  });
  await belay.admin('PUT', '/v1/agents/chat', {
    name: 'chat',
    models: ['model'],
    budget: { usd: '1' },
  });
  await belay.admin('PUT', '/v1/budgets/each', { usd: '1', period: 'day', scope: { user: '*' } });
  const tokens = [];
  for (let n = 0; n < CHATS; n++)
    tokens.push(
      (await belay.admin('POST', '/v1/user-tokens', { user: `user-${n}`, agents: ['chat'] })).token,
    );
  return { ...belay, port: belay.ports[0], tokens };
}

const { port, pid, tokens = [], stop } = name === 'belay' ? await onBelay() : { port: modelPort };
const pool = new Pool(`http://127.0.0.1:${port}`);
const times = [];
let [open, mostOpen, peakMb] = [0, 0, 0];

async function chat(n) {
  const messages = [{ id: 'm', role: 'user', parts: [{ type: 'text', text: 'Tell me a story.' }] }];
  const start = performance.now();
  mostOpen = Math.max(mostOpen, ++open);
  const { body } = await pool.request({
    method: 'POST',
    path: '/v1/chat/chat',
    headers: { authorization: `Bearer ${tokens[n]}`, 'content-type': 'application/json' },
    body: JSON.stringify({ id: randomUUID(), messages }),
  });
  let [heard, firstMs] = ['', undefined];
  for await (const chunk of body) {
    heard += chunk;
    if (firstMs === undefined && heard.includes('word')) firstMs = performance.now() - start;
  }
  open--;
  equal(heard.match(/word/g)?.length, WORDS, heard.slice(-300));
  times.push(firstMs);
}

const cpuAtStart = pid && cpuMs({ of: pid });
setInterval(() => pid && (peakMb = Math.max(peakMb, megabytes({ of: pid }))), 2000);
await keepRate(PER_SECOND, CHATS, chat);
times.sort((a, b) => a - b);
const at = (share) => times[Math.floor(times.length * share)];
const figures = {
  mostOpen,
  firstTokenP50Ms: at(0.5),
  firstTokenP95Ms: at(0.95),
  firstTokenP99Ms: at(0.99),
};
if (pid)
  Object.assign(figures, { peakMb, cpuMsPerChat: (cpuMs({ of: pid }) - cpuAtStart) / CHATS });
await stop?.();
writeFileSync(join(folder, 'figures.json'), JSON.stringify(figures));
process.exit();
