// Runs the refund on Belay and on its peers. docs/reference/performance.md has the method and the figures.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { fetchPortkey, GATEWAYS } from './gateway/gateways.mjs';
import { SCENARIOS } from './scenarios.mjs';

const CONTENDERS = ['embedded', 'sdk', 'workflow', 'cluster', 'dbos', 'restate', 'langgraph'];
const WAYS = [...Object.keys(GATEWAYS), 'native'];
const NAMES = [...CONTENDERS, ...WAYS];
const OFFLINE = [
  'unshare',
  '--net',
  '--map-root-user',
  'sh',
  '-c',
  'ip link set lo up && exec "$@"',
  'sh',
];

const {
  only,
  scenarios,
  folder: parent,
} = new Command('npm run bench --')
  .addOption(new Option('--only <names...>').choices(NAMES).default(NAMES))
  .addOption(
    new Option('--scenarios <names...>')
      .choices([...Object.keys(SCENARIOS), 'gateway', 'chats'])
      .default(['throughput', 'latency', 'slow', 'long', 'gateway', 'chats']),
  )
  .option('--folder <path>', 'for the data. It must be on a disk, and not in memory', tmpdir())
  .parse()
  .opts();

function trial(script, name, scenario, needsIsolation) {
  console.error(`${scenario}: ${name}`);
  const folder = mkdtempSync(join(parent, 'belay-bench-'));
  const [program, ...args] = [
    ...(needsIsolation ? OFFLINE : []),
    process.execPath,
    fileURLToPath(new URL(script, import.meta.url)),
    name,
    scenario,
    folder,
  ];
  try {
    const { status, error } = spawnSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });
    if (status === 0) return JSON.parse(readFileSync(join(folder, 'figures.json'), 'utf8'));
    console.error(`${name} failed. ${error?.message ?? ''}`);
    process.exitCode = 1;
    return {};
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const rounded = (figures) =>
  Object.fromEntries(
    Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(2))]),
  );

async function runs(scenario) {
  const rows = {};
  for (const name of CONTENDERS.filter((one) => only.includes(one))) {
    const { prepare, needsIsolation } = await import(`./contenders/${name}.mjs`);
    await prepare?.();
    const { nodeMbByMinute = [], ...figures } = trial('trial.mjs', name, scenario, needsIsolation);
    rows[name] = rounded(figures);
    if (nodeMbByMinute.length > 2)
      console.log(`${name}, peak MB of Node by minute: ${nodeMbByMinute.join(' ')}`);
  }
  console.log(`\n${scenario}: ${JSON.stringify(SCENARIOS[scenario])}`);
  console.table(rows);
}

/** All run where there is no network but loopback, so the peer can call nothing else. */
async function gateways() {
  const rows = {};
  if (only.includes('portkey')) await fetchPortkey();
  for (const name of WAYS.filter((one) => only.includes(one)))
    for (const [kind, figures] of Object.entries(trial('gateway/trial.mjs', name, 'gateway', true)))
      rows[`${name}: ${kind}`] = rounded(figures);
  console.table(rows);
}

function chats() {
  const rowOf = (name) => [name, rounded(trial('chats/trial.mjs', name, 'chats', false))];
  console.table(Object.fromEntries(['direct', 'belay'].map(rowOf)));
}

for (const scenario of scenarios) await ({ gateway: gateways, chats }[scenario] ?? runs)(scenario);
