// Pays invoices from a CSV, while it kills Belay and the worker by turns. It also plays the approver.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Belay } from 'belay';
import manifest from 'belay/package.json' with { type: 'json' };
import { openBank } from './bank.ts';

const count = Number(process.argv[2] ?? 2000);
const cli = fileURLToPath(new URL(manifest.bin.belay, import.meta.resolve('belay/package.json')));
const folder = await mkdtemp(join(tmpdir(), 'belay-invoices-'));
const [csv, results] = [join(folder, 'invoices.csv'), join(folder, 'results.csv')];
const bank = await openBank();
const key = crypto.randomUUID();
const children = new Set<ChildProcess>();

function launch(args: string[], variables: object): ChildProcess {
  const env = { ...process.env, ...variables };
  const child = spawn(process.execPath, args, {
    cwd: import.meta.dirname,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.add(child.on('exit', () => children.delete(child)));
  return child;
}

async function start(args: string[], variables: object, ready: RegExp) {
  const child = launch(args, variables);
  for await (const line of createInterface(child.stdout as Readable)) {
    const found = ready.exec(line);
    if (found) return (child.stdout?.resume(), { child, url: found[1] ?? '' });
  }
  throw new Error(`${args.join(' ')} did not start.`);
}

const kill = (child: ChildProcess) => (child.kill('SIGKILL'), once(child, 'exit'));
const startBelay = (port: string) =>
  start(
    [cli, 'dev', '--port', port, '--data', join(folder, 'data')],
    { BELAY_ADMIN_KEY: key, BANK_URL: bank.url },
    /ready on (\S+)/,
  );

try {
  const rows = Array.from({ length: count }, (_none, i) =>
    i % 50 === 7 ? `R-${i},"A forklift, 12,000 euros"` : `R-${i},"Paper, 80 euros"`,
  );
  await writeFile(csv, ['invoice,text', ...rows].join('\n'));

  let server = await startBelay('0');
  const access = { BELAY_URL: server.url, BELAY_KEY: key };
  const startWorker = () => start(['payable.ts'], access, /Serving/);
  let worker = await startWorker();
  const batch = launch([cli, 'batch', 'payable', csv, '--out', results], access);
  batch.stdout?.pipe(process.stdout);

  const belay = new Belay({ url: server.url, key });
  const killsAt = [0.2, 0.4, 0.6, 0.8].map((share) => share * count);
  let approved = 0;
  for (; children.has(batch); await sleep(20)) {
    for (const { id } of (await belay.approvals({ status: 'pending' })).items) {
      await belay.decide(id, { decision: 'approve' });
      approved++;
    }
    if (bank.payments.size < (killsAt[0] ?? Infinity)) continue;
    const isBelay = killsAt.length % 2 === 0;
    console.log(
      `SIGKILL to ${isBelay ? 'Belay' : 'the worker'}, at ${bank.payments.size} payments`,
    );
    await kill((isBelay ? server : worker).child);
    if (isBelay) server = await startBelay(new URL(server.url).port);
    else worker = await startWorker();
    killsAt.shift();
  }
  const invoices = new Set([...bank.payments.values()].map(({ invoice }) => invoice));
  console.log(
    `The bank made ${bank.payments.size} payments for ${invoices.size} invoices. A person approved ${approved}.`,
  );
  process.exitCode = batch.exitCode ?? 1;
} finally {
  await Promise.all([...children].map(kill));
  await rm(folder, { recursive: true });
}
