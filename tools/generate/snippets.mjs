import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { filesIn, root } from '../package/layout.mjs';

const SNIPPET = /<!-- from (\S+) -->\n+```\w*\n[^]*?^```$/gm;

const read = (file) => readFileSync(join(root, file), 'utf8');

/** Fills each code block that follows `<!-- from FILE -->` with that file. */
export function pagesWithSnippets() {
  const pages = ['README.md', 'SKILL.md', ...filesIn('docs')].filter((page) =>
    page.endsWith('.md'),
  );
  const filled = (_block, file) =>
    `<!-- from ${file} -->\n\n\`\`\`${extname(file).slice(1).replace('mjs', 'js')}\n${read(file)}\`\`\``;
  return Object.fromEntries(pages.map((page) => [page, read(page).replace(SNIPPET, filled)]));
}
