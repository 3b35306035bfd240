// Runs the refund on Belay and on its peers. docs/performance.md has the method and the figures.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { SCENARIOS } from './scenarios.mjs';

const CONTENDERS = ['embedded', 'sdk', 'cluster', 'dbos', 'restate', 'langgraph'];
const TRIAL = fileURLToPath(new URL('trial.mjs', import.meta.url));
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
  .addOption(new Option('--only <names...>').choices(CONTENDERS).default(CONTENDERS))
  .addOption(
    new Option('--scenarios <names...>')
      .choices(Object.keys(SCENARIOS))
      .default(['throughput', 'latency', 'slow', 'long']),
  )
  .option('--folder <path>', 'for the data. It must be on a disk, and not in memory', tmpdir())
  .parse()
  .opts();

async function trial(name, scenario) {
  const { prepare, needsIsolation } = await import(`./contenders/${name}.mjs`);
  await prepare?.();
  const folder = mkdtempSync(join(parent, 'belay-bench-'));
  const [program, ...args] = [
    ...(needsIsolation ? OFFLINE : []),
    process.execPath,
    TRIAL,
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

for (const scenario of scenarios) {
  const rows = {};
  for (const name of only) {
    console.error(`${scenario}: ${name}`);
    const { nodeMbByMinute = [], ...figures } = await trial(name, scenario);
    rows[name] = Object.fromEntries(
      Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(1))]),
    );
    if (nodeMbByMinute.length > 2)
      console.log(`${name}, peak MB of Node by minute: ${nodeMbByMinute.join(' ')}`);
  }
  console.log(`\n${scenario}: ${JSON.stringify(SCENARIOS[scenario])}`);
  console.table(rows);
}
