import { declarations, ENTRY_POINTS } from '../package/declarations.mjs';

const withoutPrivates = (text) => text.replace(/^(import .*|\s+private .*|export \{\};)\n/gm, '');

export function exportsReport() {
  const all = declarations({ removeComments: true });
  const names = new Map(ENTRY_POINTS.map(([specifier, file]) => [file, `\`${specifier}\``]));
  const sections = [...all]
    .filter(([file]) => file.startsWith('libs/sdk/'))
    .map(
      ([file, text]) =>
        `## ${names.get(file) ?? file.replace('libs/sdk/src/', '')}\n\n\`\`\`ts\n${withoutPrivates(text)}\`\`\``,
    )
    .sort();
  const intro =
    'Made by `npm run generate`. The first sections list what users can import, and the rest declare it. The types of the API are in `openapi.json`.';
  return { 'spec/exports.md': ["# The SDK's exports", intro, ...sections].join('\n\n') };
}
