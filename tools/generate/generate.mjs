// Writes the files that derive from the source. With --check it only says which are stale.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { root, write } from '../package/layout.mjs';
import { deploymentFiles } from './deployment.mjs';
import { exportsReport } from './exports-report.mjs';
import { brokenLinks } from './links.mjs';
import { pages } from './pages.mjs';
import { specifications } from './specifications.mjs';

const documents = specifications();
const manual = pages(documents);
const files = {
  ...exportsReport(),
  ...Object.fromEntries(
    Object.entries(documents).map(([name, json]) => [`spec/${name}`, JSON.stringify(json)]),
  ),
  ...deploymentFiles(),
  ...manual,
};

for (const [file, content] of Object.entries(files)) {
  const filepath = join(root, file);
  const text = await format(content, { ...(await resolveConfig(filepath)), filepath });
  if (existsSync(filepath) && readFileSync(filepath, 'utf8') === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${file} is stale. Run: npm run generate`);
    process.exitCode = 1;
  } else write(file, text);
}

for (const fault of brokenLinks(manual)) {
  console.error(fault);
  process.exitCode = 1;
}
