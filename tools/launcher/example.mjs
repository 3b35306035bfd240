// Runs a step of the tutorial in its folder, where its belay.yaml is.
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const folder = new URL('../../examples/tutorial/', import.meta.url);
const steps = readdirSync(folder).filter((name) => /^\d\d-/.test(name));
const [wanted = ''] = process.argv.splice(2, 1);
const step = wanted && steps.find((name) => name.startsWith(wanted.padStart(2, '0')));
if (!step) {
  console.error(`Name a step by its number, as in: npm run example 1\n${steps.join('\n')}`);
  process.exit(2);
}
process.chdir(fileURLToPath(folder));
await import(new URL(step, folder).href);
