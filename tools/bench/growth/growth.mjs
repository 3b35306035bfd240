// Measures what growth costs. docs/reference/performance.md has the method and the figures.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { startModel } from '../load.mjs';
import { compareSizes } from './compare.mjs';
import { DIMENSIONS } from './dimensions.mjs';
import { measureLedger } from './ledger.mjs';

const PARTS = [...Object.keys(DIMENSIONS), 'ledger'];

const options = new Command('npm run bench-growth --')
  .addOption(new Option('--only <names...>').choices(PARTS).default(PARTS))
  .addOption(
    new Option('--runtime <name>', 'replicas and the ledger always use Kafka and MongoDB')
      .choices(['embedded', 'cluster'])
      .default('embedded'),
  )
  .option('--folder <path>', 'for the data. It must be on a disk, and not in memory', tmpdir())
  .parse()
  .opts();

const { command } = await import(`../contenders/${options.runtime}.mjs`);
const model = await startModel(0);
for (const name of options.only) {
  const folder = mkdtempSync(join(options.folder, 'belay-bench-'));
  try {
    const figures =
      name === 'ledger'
        ? await measureLedger(folder)
        : await compareSizes(name, { command, folder, model });
    console.log(name, figures);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
process.exit();
