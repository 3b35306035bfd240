// Runs the simulator's seeds on every core. docs/reference/reliability.md describes it.
import 'reflect-metadata';
import { createHash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import Tinypool from 'tinypool';
import { SABOTAGES } from '../../libs/runtime/dist/simulation/sabotages.js';
import { WORKLOADS } from '../../libs/runtime/dist/simulation/scenarios.js';
import { seedsOf } from '../../libs/runtime/dist/simulation/seeds.js';

const PROGRESS_EVERY_MS = 10_000;
const MAX_FAILURES = 20;

function whole(text) {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

const options = new Command('npm run simulate --')
  .description("Runs every service's machines under faults, and checks the promises.")
  .option('--seeds <count>', 'how many seeds to run', whole, 100_000)
  .option('--from <seed>', 'the first of them', whole, 1)
  .addOption(
    new Option('--seed <seed>', 'run this one alone, and show a failure in full')
      .argParser(whole)
      .conflicts(['seeds', 'from', 'workload']),
  )
  .addOption(
    new Option('--without <safeguard>', 'take one out, to see the checks fail').choices(
      Object.keys(SABOTAGES),
    ),
  )
  .addOption(
    new Option('--workload <name>', 'run only the seeds that have it').choices(
      Object.keys(WORKLOADS),
    ),
  )
  .option('--threads <count>', 'how many run at once', whole, availableParallelism())
  .option('--json', 'print the summary as JSON')
  .parse()
  .opts();

const [from, total] = options.seed ? [options.seed, 1] : [options.from, options.seeds];
const threads = Math.min(options.threads, total);
const pool = new Tinypool({
  filename: new URL('run-seed.mjs', import.meta.url).href,
  minThreads: threads,
  maxThreads: threads,
  // Most of a seed's objects then die young, where they cost nothing to collect.
  resourceLimits: { maxYoungGenerationSizeMb: 192 },
});
const summary = { seeds: 0, steps: 0, failures: [], counts: {} };
/** Of the course of every seed, in whatever order they end. */
let fingerprint = 0n;

function note(seed, { failure, detail, steps, counts, fingerprint: course }) {
  summary.seeds++;
  if (failure) {
    summary.failures.push(seed);
    const args = `--seed ${seed}${options.without ? ` --without ${options.without}` : ''}`;
    console.error(`${failure}\n  Repeat it with: npm run simulate -- ${args}`);
    if (options.seed) console.error(detail);
    return;
  }
  summary.steps += steps;
  fingerprint ^= createHash('sha256').update(`${seed} ${course}`).digest().readBigUInt64BE();
  for (const [group, tally] of Object.entries(counts)) {
    for (const [name, times] of Object.entries(tally)) {
      const sum = ((summary.counts[group] ??= {})[name] ??= { seeds: 0, times: 0 });
      sum.seeds++;
      sum.times += times;
    }
  }
}

const seeds = seedsOf(options.workload, from);
let started = 0;
async function work() {
  while (started < total && summary.failures.length < MAX_FAILURES) {
    started++;
    const seed = seeds.next().value;
    // An error that nothing caught ends the seed's thread, and the pool starts another.
    const crashed = (error) => ({ failure: `Seed ${seed}: ${error.message}`, detail: error.stack });
    note(seed, await pool.run({ seed, without: options.without }).catch(crashed));
  }
}

function print({ seeds, steps, failures, counts, wallSeconds, cpuSeconds, fingerprint }) {
  const row = (name, ...cells) =>
    console.log(name.padEnd(32) + cells.map((cell) => String(cell).padStart(12)).join(''));
  for (const [group, sums] of Object.entries(counts)) {
    row(group, 'seeds', 'times');
    for (const name of Object.keys(sums).sort())
      row(`  ${name}`, sums[name].seeds, sums[name].times);
  }
  const verdict = failures.length > 0 ? `These failed: ${failures.join(', ')}` : 'None failed';
  console.log(
    `\nSeeds: ${seeds}, from ${from}. Steps: ${steps}. Fingerprint: ${fingerprint}.\n` +
      `${wallSeconds} s, with ${cpuSeconds} s of CPU. ${verdict}.`,
  );
}

const progress = setInterval(() => {
  const minutes = Math.ceil(((total / (summary.seeds || 1) - 1) * process.uptime()) / 60);
  const { seeds, failures } = summary;
  console.error(`${seeds} of ${total} seeds, ${failures.length} failed, about ${minutes} min left`);
}, PROGRESS_EVERY_MS);
await Promise.all(Array.from({ length: threads }, work));
clearInterval(progress);
await pool.destroy();

const { user, system } = process.cpuUsage();
const report = {
  ...summary,
  fingerprint: fingerprint.toString(16),
  wallSeconds: Math.round(process.uptime()),
  cpuSeconds: Math.round((user + system) / 1e6),
};
if (options.json) console.log(JSON.stringify(report));
else print(report);
process.exitCode = summary.failures.length > 0 ? 1 : 0;
