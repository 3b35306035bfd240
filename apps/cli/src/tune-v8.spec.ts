import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const MAIN = fileURLToPath(new URL('../dist/main.js', import.meta.url));

/** With these, V8's memory reducer starts at once, and comes back for a second round. */
const EAGER_REDUCER = ['--gc-memory-reducer-start-delay-ms=100', '--optimize-for-size'];

/** For a process that believes it has two cores, and can say whether a flag has changed. */
const WATCH = `
  import { syncBuiltinESMExports } from 'node:module';
  import os from 'node:os';
  import { cachedDataVersionTag as digestOfFlags } from 'node:v8';

  os.availableParallelism = () => 2;
  syncBuiltinESMExports();
  const before = digestOfFlags();
  process.on('exit', () => console.log(digestOfFlags() === before ? 'untouched' : 'tuned'));
`;

const node = (...args) =>
  promisify(execFile)(
    process.execPath,
    [`--import=data:text/javascript,${encodeURIComponent(WATCH)}`, ...args],
    { timeout: 90_000 },
  );

const tunedBetweenRounds = (command) => `
  import { constants } from 'node:perf_hooks';
  import { tuneV8For } from '${new URL('../dist/tune-v8.js', import.meta.url)}';

  const alive = setInterval(() => {}, 50);
  globalThis.kept = Array.from({ length: 100_000 }, (_, i) => ({ i }));
  new PerformanceObserver((list, observer) => {
    const kinds = list.getEntries().map(({ detail }) => detail.kind);
    if (!kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) return;
    observer.disconnect();
    tuneV8For('${command}');
    setTimeout(() => clearInterval(alive), 1500);
  }).observe({ entryTypes: ['gc'] });
`;

it.concurrent.each([
  ['dev', 'tuned'],
  ['serve', 'tuned'],
  ['runs', 'untouched'],
])('outlives the memory reducer in belay %s, with V8 %s', async (command, state) => {
  const script = tunedBetweenRounds(command);
  const { stdout, stderr } = await node(...EAGER_REDUCER, '--input-type=module', '--eval', script);
  expect([stdout, stderr]).toEqual([`${state}\n`, '']);
});

it.concurrent.each([
  ['dev', '--config=nowhere.yaml'],
  ['serve', 'nothing'],
])('is tuned by the time that belay %s acts', async (...args) => {
  await expect(node(MAIN, ...args)).rejects.toMatchObject({ stdout: 'tuned\n' });
});
