// Breaks a real installation under load, and judges it from outside.
import { randomInt, randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '@belay/messages';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { conduct } from './conduct.ts';
import { noisy } from './faults/noisy.ts';
import { ON_CLUSTER } from './faults/on-cluster.ts';
import { ON_EMBEDDED } from './faults/on-embedded.ts';
import { ON_NETWORK } from './faults/on-network.ts';
import { LOADS } from './noise/loads.ts';
import { type Report, textOf } from './report.ts';
import { planCluster, planEmbedded, type Site } from './stack/installation.ts';

const NEED_A_CLUSTER = { ...ON_CLUSTER, ...ON_NETWORK, noisy };
const SCENARIOS = { ...NEED_A_CLUSTER, ...ON_EMBEDDED };
const SMALL_DISK_BYTES = 2 ** 30;

interface Options {
  runs?: number;
  rate?: number;
  seed?: number;
  loads?: string[];
  compact?: true;
  disk?: string;
  keep?: true;
  json?: true;
}

function whole(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

function smallDisk(folder: string): string {
  const { blocks, bsize } = existsSync(folder) ? statfsSync(folder) : { blocks: 0, bsize: 0 };
  if (blocks > 0 && blocks * bsize <= SMALL_DISK_BYTES) return resolve(folder);
  throw new InvalidArgumentError(
    'It will be filled. Give a folder on a file system of 1 GB at most.',
  );
}

const command = new Command('npm run chaos --')
  .description('Breaks a real installation under load, and judges it from outside.')
  .addArgument(new Argument('[scenario]').choices(Object.keys(SCENARIOS)).default('random'))
  .option('--runs <count>', 'how many refunds are asked for', whole)
  .option('--rate <count>', 'how many of them start each second', whole)
  .option('--seed <seed>', 'of the faults in random and embedded, to have them again', whole)
  .option('--compact', 'two processes that each hold every service, in place of eighteen')
  .option('--disk <folder>', 'for full-disk: a small file system to fill', smallDisk)
  .addOption(new Option('--loads <names...>', 'for noisy: only these').choices(Object.keys(LOADS)))
  .option('--keep', 'keep the data and logs, as after a failure')
  .option('--json', 'print the report as JSON')
  .addHelpText(
    'after',
    Object.entries(SCENARIOS).reduce(
      (text, [name, { about }]) => `${text}\n  ${name.padEnd(12)}${about}`,
      '\nScenarios:',
    ),
  )
  .parse();

const [name] = command.processedArgs as [keyof typeof SCENARIOS];
const { compact, disk, keep, json, seed = randomInt(1, 1e9), ...load } = command.opts<Options>();
if (disk && name !== 'full-disk')
  command.error('error: --disk is only for the scenario full-disk.');

const folder = mkdtempSync(join(tmpdir(), 'belay-chaos-'));
const site: Site = {
  folder,
  folderOnSmallDisk: disk && mkdtempSync(join(disk, 'belay-chaos-')),
  configFile: join(folder, 'belay.yaml'),
  adminKey: randomUUID(),
};

async function play(): Promise<Report> {
  const wishes = { ...load, seed, say: console.error };
  if (name === 'embedded' || name === 'full-disk')
    return conduct(ON_EMBEDDED[name], site, await planEmbedded(site), wishes);
  const scenario = NEED_A_CLUSTER[name];
  const shape = {
    servers: scenario.servers ?? 1,
    isCompact: compact ?? false,
    isRelayed: scenario.isRelayed ?? false,
  };
  return conduct(scenario, site, await planCluster(site, shape), wishes);
}

console.error(`Scenario ${name}, with --seed ${seed}. Data and logs are in ${folder}.`);
const report = await play().catch((error: unknown) => console.error(messageOf(error)));
const isSound = report && Object.values(report.verdict).every((breaches) => breaches.length === 0);
if (isSound && !keep) {
  for (const made of [folder, site.folderOnSmallDisk]) if (made) rmSync(made, { recursive: true });
} else console.error(`The data and logs stay in ${folder}.`);
const output = report ? `${json ? JSON.stringify(report) : textOf(report)}\n` : '';
// Customers and probes would wait on for ever.
process.stdout.write(output, () => process.exit(isSound ? 0 : 1));
