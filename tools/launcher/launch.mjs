// Every npm script starts here, on whatever Node the machine has, with nothing installed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { findNode } from './node.mjs';
import { SetupError } from './setup.mjs';
import { prepareWorkspace, root } from './workspace.mjs';

const bin = (name) => join(root, 'node_modules/.bin', name);

const cli = join(root, 'dist/esm/apps/cli/src/main.js');
const generate = join(root, 'tools/generate/generate.mjs');

// The second comes from the unpatched kafkajs that plays a user's own producer.
const EXPECTED_IN_TESTS = ['ExperimentalWarning', 'TimeoutNegativeWarning'].map(
  (warning) => `--disable-warning=${warning}`,
);

// Jest loads all modules anew for each file, so V8's helper threads only take the cores from the tests.
const FEWER_HELPERS = ['--no-parallel-scavenge', '--invocation-count-for-turbofan=60000'];

const jest = ['--experimental-vm-modules', ...FEWER_HELPERS, ...EXPECTED_IN_TESTS, bin('jest')];

/** Each task is a list of Node invocations. The user's arguments go to the last one. */
const tasks = {
  belay: [[cli]],
  cluster: [[join(root, 'tools/cluster/dist/main.js')]],
  start: [[join(root, 'examples/refund-agent/dist/start.js')]],
  worker: [[join(root, 'examples/refund-agent/dist/worker.js')]],
  demo: [[cli, 'demo']],
  example: [[join(root, 'tools/launcher/example.mjs')]],
  generate: [[generate]],
  simulate: [[join(root, 'tools/simulate/simulate.mjs')]],
  counts: [[join(root, 'tools/simulate/counts.mjs')]],
  'check-deploy': [[...EXPECTED_IN_TESTS, join(root, 'tools/deploy/dist/main.js')]],
  scale: [['--expose-gc', join(root, 'tools/scale/scale.mjs')]],
  'scale-search': [['--expose-gc', join(root, 'tools/scale/search.mjs')]],
  'scale-batch': [['--expose-gc', join(root, 'tools/scale/batch.mjs')]],
  'scale-lists': [[join(root, 'tools/scale/lists.mjs')]],
  bench: [[join(root, 'tools/bench/bench.mjs')]],
  'bench-growth': [[join(root, 'tools/bench/growth/growth.mjs')]],
  chaos: [[...EXPECTED_IN_TESTS, join(root, 'tools/chaos/dist/main.js')]],
  test: [jest],
  'test:quick': [jest],
  'test:full': [jest],
  format: [[bin('prettier'), '--write', '--log-level=warn', '.']],
  lint: [
    // The rule on module boundaries skips itself unless the project graph has been computed.
    [bin('nx'), 'graph', '--file=.nx/graph.json'],
    [bin('eslint'), '--max-warnings=0', '.'],
  ],
};
/** These run one after another too, beside their task's own. */
const beside = {
  lint: [
    [bin('tsc')],
    [bin('tsc'), '--project', 'apps/console'],
    [bin('tsc'), '--project', 'examples/chat/page'],
    [bin('prettier'), '--check', '.'],
    [generate, '--check'],
    [bin('knip')],
  ],
};
const variables = {
  'test:quick': { BELAY_TEST_SUITE: 'quick' },
  'test:full': { BELAY_TEST_SUITE: 'full' },
};
/** npm moves to the root, but paths given to these are relative to where the user stands. */
const takesPaths = new Set(['belay', 'chaos', 'cluster', 'worker']);

async function run(node, args, options) {
  const child = spawn(node, args, { stdio: 'inherit', ...options });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, 'exit');
  return code ?? 128 + constants.signals[signal];
}

async function runInTurn(node, steps, options) {
  for (const args of steps) {
    const code = await run(node, args, options);
    if (code !== 0) return code;
  }
  return 0;
}

try {
  const [name, ...userArgs] = process.argv.slice(2);
  const node = await findNode();
  const PATH = dirname(node) + delimiter + process.env.PATH;
  const env = { ...process.env, ...variables[name], PATH };
  await prepareWorkspace(node, env);

  const cwd = takesPaths.has(name) ? (process.env.INIT_CWD ?? root) : root;
  const steps = tasks[name].map((step) =>
    step === tasks[name].at(-1) ? [...step, ...userArgs] : step,
  );
  const codes = await Promise.all(
    [steps, beside[name] ?? []].map((line) => runInTurn(node, line, { cwd, env })),
  );
  process.exitCode = codes.find((code) => code !== 0);
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(error.message);
  process.exit(1);
}
