import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** With these, V8's memory reducer starts at once, and comes back for a second round. */
const EAGER_REDUCER = ['--gc-memory-reducer-start-delay-ms=100', '--optimize-for-size'];

const tunedBetweenRounds = (command) => `
  import os from 'node:os';
  import { syncBuiltinESMExports } from 'node:module';
  import { constants } from 'node:perf_hooks';
  import { cachedDataVersionTag as digestOfFlags } from 'node:v8';
  import { tuneV8For } from '${new URL('../dist/tune-v8.js', import.meta.url)}';

  os.availableParallelism = () => 2;
  syncBuiltinESMExports();
  const alive = setInterval(() => {}, 50);
  const before = digestOfFlags();
  globalThis.kept = Array.from({ length: 100_000 }, (_, i) => ({ i }));
  new PerformanceObserver((list, observer) => {
    const kinds = list.getEntries().map(({ detail }) => detail.kind);
    if (!kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) return;
    observer.disconnect();
    tuneV8For('${command}');
    console.log(digestOfFlags() === before ? 'untouched' : 'tuned');
    setTimeout(() => clearInterval(alive), 1500);
  }).observe({ entryTypes: ['gc'] });
`;

it.concurrent.each([
  ['dev', 'tuned'],
  ['serve', 'tuned'],
  ['runs', 'untouched'],
])('leaves V8 for %s %s, and running without a complaint', async (command, state) => {
  const args = [...EAGER_REDUCER, '--input-type=module', '--eval', tunedBetweenRounds(command)];
  expect({ ...(await promisify(execFile)(process.execPath, args)) }).toEqual({
    stdout: `${state}\n`,
    stderr: '',
  });
});
