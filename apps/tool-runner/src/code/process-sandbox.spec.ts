import { execFile, spawn } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { failure, jobOf, NOW } from '../../test/jobs.ts';
import { ProcessSandbox } from './process-sandbox.ts';

const BUILD = new URL('../../dist/code/', import.meta.url);
const PACKAGE = new URL('../../../../dist/esm/apps/tool-runner/src/code/', import.meta.url);

let sandbox, spawned;
const note = ({ process }) => spawned.push(process);
const children = () => spawned.filter(({ spawnargs }) => spawnargs.join().includes('supervisor'));

beforeEach(() => {
  [sandbox, spawned] = [new ProcessSandbox(), []];
  subscribe('child_process', note);
});
afterEach(() => {
  unsubscribe('child_process', note);
  sandbox.close();
});

const stopOf = async (...job) => (await sandbox.execute(jobOf(...job))).stop;

/** Empty once the process has gone. */
const ps = (pid, ...options) =>
  promisify(execFile)('ps', [...options, '-p', String(pid)]).then(
    ({ stdout }) => stdout.trim(),
    (error) => (error.code === 1 ? '' : Promise.reject(error)),
  );

async function untilGone(pid) {
  while (/^[^Z]/.test(await ps(pid, '-o', 'stat='))) await sleep(20);
}

/** A program with a sandbox, which prints the id of each child. */
function startParent(folder, script, env = {}) {
  const program = `
    import { subscribe } from 'node:diagnostics_channel';
    import { ProcessSandbox } from '${folder}process-sandbox.js';
    import { InlineSandbox } from '${folder}inline-sandbox.js';
    subscribe('child_process', ({ process }) => process.on('spawn', () => console.log(process.pid)));
    const sandbox = new ProcessSandbox();
    const jobOf = (source) => ({ ...${JSON.stringify(jobOf(''))}, source });
    ${script}`;
  const parent = spawn(process.execPath, ['--input-type=module', '-e', program], { env });
  const lines = [];
  parent.stdout.on('data', (data) => lines.push(...String(data).trim().split('\n')));
  return { parent, lines };
}

it('starts a child when it needs one, uses it again, and ends it when idle', async () => {
  sandbox = new ProcessSandbox(300);
  expect(children()).toHaveLength(0);
  await stopOf('throw 1');
  await stopOf('return 1');
  expect(children()).toHaveLength(1);
  await untilGone(children()[0].pid);
  expect(await stopOf('return 1')).toEqual({ kind: 'returned', value: 1 });
});

it('gives each round of a piece its whole memory, and nothing of the last', async () => {
  const source = 'globalThis.n ??= 0; globalThis.big = new Uint8Array(4e7); return ++n';
  for (let round = 0; round < 4; round++)
    expect(await stopOf(source, { memoryMb: 64 })).toEqual({ kind: 'returned', value: 1 });
  expect(await stopOf(source, { memoryMb: 16 })).toEqual(failure(/more than 16 MB/));
});

it('kills a child inside a regular expression, while other code goes on', async () => {
  const endless = stopOf('for (;;);').catch(({ message }) => message);
  const regex = '/^(a+)+$/.test("a".repeat(60) + "!")';
  const { stop, activeMs } = await sandbox.execute(jobOf(regex, { timeoutSeconds: 0.2 }));
  expect(stop).toEqual(failure(/more than 0.2 s/));
  expect(activeMs).toBeGreaterThan(150);
  await untilGone(children()[1].pid);

  sandbox.close();
  expect(await endless).toMatch(/stopped/);
});

it('keeps a child near its memory limit, and kills it there', async () => {
  await stopOf('');
  const [{ pid }] = children();
  const megabytes = async () => Number(await ps(pid, '-o', 'rss=')) / 1024;
  const resting = await megabytes();
  const hoard = `const all = [];
    for (;;) (async () => { all.push(new Uint8Array(1e5).fill(1)); for (let i = 0; i < 1e4; i++); })()`;
  let [peak, stop] = [0, undefined];
  void stopOf(hoard, { memoryMb: 96 }).then((given) => (stop = given));
  while (!stop) peak = Math.max(peak, await megabytes());

  expect(stop).toEqual(failure(/more than 96 MB/));
  expect(peak - resting).toBeGreaterThan(30);
  expect(peak - resting).toBeLessThan(96 + 48);
  await untilGone(pid);
});

it('takes the death of a child for a fault of the machine, and survives a SIGTERM', async () => {
  await stopOf('');
  const [child] = children();
  child.kill('SIGTERM');
  await stopOf('');
  expect(children()).toHaveLength(1);

  const stop = stopOf('for (;;);');
  child.kill('SIGKILL');
  await expect(stop).rejects.toThrow(/SIGKILL/);
  expect(await stopOf('')).toEqual({ kind: 'ended' });
});

it("gives the package's child no environment, keeps UTC, and lets its parent exit", async () => {
  const script = `
    const job = jobOf('return [+new Date(2026, 6, 1, 23, 30), new Date().getHours()]');
    for (const one of [sandbox, await InlineSandbox.load()])
      console.log(JSON.stringify((await one.execute(job)).stop.value));
    console.log(new Date(job.now).getHours());
    process.stdin.resume();`;
  const { parent, lines } = startParent(PACKAGE, script, { TZ: 'Asia/Tokyo', SECRET: 'hidden' });
  while (lines.length < 4 && parent.exitCode === null) await sleep(20);
  const [pid, ...printed] = lines;
  expect(printed).toEqual([`[${NOW},23]`, `[${NOW},23]`, '8']);
  expect(await ps(parent.pid, 'eww')).toContain('SECRET=hidden');
  expect(await ps(pid, 'eww')).toMatch(/^(?![^]*SECRET)[^]*supervisor\.js/);

  parent.stdin.end();
  expect(await once(parent, 'exit')).toEqual([0, null]);
  await untilGone(pid);
}, 30_000);

it('ends a looping child whose parent is killed', async () => {
  const script = `
    await sandbox.execute(jobOf(''));
    void sandbox.execute(jobOf('for (;;);'));
    setTimeout(() => process.kill(process.pid, 'SIGKILL'), 300);`;
  const { parent, lines } = startParent(BUILD, script);
  expect(await once(parent, 'close')).toEqual([null, 'SIGKILL']);
  expect(lines).toEqual([expect.stringMatching(/^\d+$/)]);
  await untilGone(lines[0]);
}, 30_000);
