// Writes the files that derive from the source. With --check it only says which are stale.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { root, write } from '../package/layout.mjs';
import { deploymentFiles } from './deployment.mjs';
import { exportsReport } from './exports-report.mjs';
import { pagesWithSnippets } from './snippets.mjs';
import { specifications } from './specifications.mjs';

const files = {
  ...exportsReport(),
  ...specifications(),
  ...deploymentFiles(),
  ...pagesWithSnippets(),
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
