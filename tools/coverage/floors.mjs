import { globSync } from 'node:fs';
import { root } from '../package/layout.mjs';

const USUAL = 92;
const LOWER = {
  'apps/cli': 75,
  'apps/gateway': 88,
  'apps/knowledge': 90,
  // Much of these two runs in threads, where Jest counts no lines.
  'libs/files': 70,
  'libs/telemetry': 72,
  'libs/http': 90,
  'libs/sdk': 88,
  'libs/work': 85,
};

// The console runs in a browser, where Jest counts no lines.
const projects = globSync('{apps,libs}/*', { cwd: root, exclude: ['apps/console'] });

/** The share of its lines that each project must cover. */
export const floors = Object.fromEntries(projects.map((name) => [name, LOWER[name] ?? USUAL]));
