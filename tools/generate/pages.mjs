import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { filesIn, root } from '../package/layout.mjs';
import { withTables } from './tables.mjs';

const SNIPPET = /<!-- from (\S+) -->\n+```\w*\n[^]*?^```$/gm;
const OUTSIDE_DOCS = [
  'README.md',
  'SKILL.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  'examples/README.md',
];

const read = (file) => readFileSync(join(root, file), 'utf8');

const snippet = (_block, file) =>
  `<!-- from ${file} -->\n\n\`\`\`${extname(file).slice(1).replace('mjs', 'js')}\n${read(file)}\`\`\``;

/** The manual, with its tables, and with each code block that follows `<!-- from FILE -->` filled from that file. */
export function pages(specifications) {
  const files = [...OUTSIDE_DOCS, ...filesIn('docs')].filter((file) => file.endsWith('.md'));
  return Object.fromEntries(
    files.map((file) => [file, withTables(read(file).replace(SNIPPET, snippet), specifications)]),
  );
}
