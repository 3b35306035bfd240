// Fails when a project has no coverage floor.
import { globSync, readFileSync } from 'node:fs';

const FILE = 'tools/coverage/floors.json';
const floors = JSON.parse(readFileSync(FILE, 'utf8'));

// The console runs in a browser, where Jest counts no lines.
const projects = globSync('{apps,libs}/*', { exclude: ['apps/console'] });
const without = projects.filter((project) => !(project in floors));

for (const project of without) console.error(`${project} has no floor. Add one to ${FILE}.`);
process.exit(without.length === 0 ? 0 : 1);
