// Runs an example in its folder, where its belay.yaml is.
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const EXAMPLES = new URL('../../examples/', import.meta.url);

const programsIn = (folder, nameOf) =>
  readdirSync(new URL(folder, EXAMPLES))
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [nameOf(file), folder + file]);

const programs = new Map([
  ...programsIn('tutorial/', (file) => String(parseInt(file))),
  ...programsIn('patterns/', (file) => file.slice(0, -'.ts'.length)),
  ...['outside', 'chat', 'invoices', 'night-shift', 'support-desk'].map((name) => [
    name,
    `${name}/main.ts`,
  ]),
]);

const [wanted = ''] = process.argv.splice(2, 1);
const program = programs.get(wanted.replace(/^0/, ''));
if (!program) {
  const listed = [...programs].map(([name, file]) => `${name.padEnd(14)}examples/${file}`);
  console.error(`Name an example, as in: npm run example 1\n${listed.join('\n')}`);
  process.exit(2);
}
const url = new URL(program, EXAMPLES);
process.chdir(fileURLToPath(new URL('.', url)));
await import(url.href);
