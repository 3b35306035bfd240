import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, globSync, mkdtempSync, readFileSync } from 'node:fs';
import { rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { launch, ROOT } from './support/processes.ts';

// The tarball, installed in a folder that sees nothing of the checkout.
const folder = mkdtempSync(join(tmpdir(), 'belay-package-'));
const [copy, app] = [join(folder, 'copy'), join(folder, 'app')];
const tarball = join(
  folder,
  `belay-${JSON.parse(readFileSync(`${ROOT}package.json`)).version}.tgz`,
);
const BELAY = join(app, 'node_modules/.bin/belay');

const CLEAN = {
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^(BELAY_|JEST_|npm_(package|lifecycle|config_local))|_API_KEY$/.test(name))
      .map((name) => [name, undefined]),
  ),
  FORCE_COLOR: undefined,
  NO_COLOR: '1',
};

const bin = (name) =>
  ['e2e/', ''].map((project) => `${ROOT}${project}node_modules/.bin/${name}`).find(existsSync);

/** What a program prints. It throws that if the program fails. */
async function run(args, { cwd = app, command, env } = {}) {
  const program = launch(args, { cwd, command, env: { ...CLEAN, ...env } });
  if ((await program.exited) !== 0) throw new Error(`${args.join(' ')}:\n${program.output}`);
  return program.output;
}

/** Packing rebuilds dist/, which other tests are using. */
function copyCheckout() {
  const listing = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const file of execFileSync('git', listing, { cwd: ROOT, encoding: 'utf8' }).split('\0'))
    if (file && existsSync(ROOT + file)) cpSync(ROOT + file, join(copy, file));
  symlinkSync(`${ROOT}node_modules`, join(copy, 'node_modules'));
}

function writeApp() {
  cpSync(`${ROOT}e2e/package`, app, { recursive: true });
  for (const file of ['01-first-agent.ts', '06-testing.ts', 'belay.yaml'])
    cpSync(`${ROOT}examples/tutorial/${file}`, join(app, file));
  cpSync(`${ROOT}examples/nest/app.ts`, join(app, 'nest.ts'));
  cpSync(join(app, 'inference.ts'), join(app, 'inference.cts'));
  const required = readFileSync(join(app, 'refund.test.mjs'), 'utf8').replace(
    /^import (.*) from (.*);/gm,
    'const $1 = require($2);',
  );
  writeFileSync(join(app, 'refund.test.cjs'), required);
  writeFileSync(join(app, 'package.json'), '{"private": true, "type": "module"}');
}

beforeAll(async () => {
  copyCheckout();
  await run(['pack', '--pack-destination', folder], { command: 'npm', cwd: copy });
  writeApp();
  const flags = ['--prefer-offline', '--no-audit', '--no-fund'];
  await run(['install', ...flags, tarball, '@types/node@20'], { command: 'npm' });
}, 600_000);

afterAll(() => rmSync(folder, { recursive: true }));

it('passes publint and attw', async () => {
  expect(await run([bin('publint'), 'run', '--strict', tarball])).toContain('All good');
  expect(await run([bin('attw'), tarball])).toContain('No problems found');
});

it("infers types under a user's strict tsc, which builds a Nest application that runs", async () => {
  await run([bin('tsc'), '-p', 'tsconfig.user.json']);
  cpSync(join(app, 'belay.yaml'), join(app, 'built/belay.yaml'));
  expect(await run(['nest.js'], { cwd: join(app, 'built') })).toBe('Your refund is on its way.\n');
});

it("runs the tutorial's first agent, which is also plain JavaScript", async () => {
  cpSync(join(app, '01-first-agent.ts'), join(app, 'first.mjs'));
  expect(await run(['first.mjs'])).toMatch(/^Your refund is on its way. \(\$0.\d+\)\n$/);
});

it.each([
  ['Jest', [bin('jest'), 'refund.test.cjs'], /Tests: +1 passed/],
  [
    'Jest with ESM',
    ['--experimental-vm-modules', bin('jest'), 'refund.test.mjs'],
    /Tests: +1 passed/,
  ],
  ['Vitest', [bin('vitest'), 'run', '--globals', 'refund.test.mjs'], /Tests +1 passed/],
  ['node:test', ['--test', '06-testing.ts'], /pass 1\n.*fail 0/],
])('has a testing kit that works under %s', async (_runner, args, passed) => {
  expect(await run(args)).toMatch(passed);
});

it('serves the API and its page with `belay dev`', async () => {
  const server = launch([BELAY, 'dev', '--port', 0, '--data', 'dev'], { cwd: app, env: CLEAN });
  try {
    const url = await server.printed(/ready on (\S+)/);
    for (const path of ['/readyz', '/docs', '/docs/start.js', '/docs/swagger-ui-bundle.js']) {
      const answer = await fetch(url + path);
      expect([path, answer.status, (await answer.text()) !== '']).toEqual([path, 200, true]);
    }
  } finally {
    await server.stop();
  }
});

it('bundles a client and a worker into one small file, which has no runtime', async () => {
  const server = launch([BELAY, 'dev', '--port', 0, '--data', 'far'], { cwd: app, env: CLEAN });
  try {
    const BELAY_URL = await server.printed(/ready on (\S+)/);
    const env = { BELAY_URL, BELAY_KEY: readFileSync(join(app, 'far/admin.key'), 'utf8').trim() };
    const cwd = join(folder, 'function');
    for (const [format, name] of Object.entries({ esm: 'index.mjs', cjs: 'index.cjs' })) {
      const [entryPoints, outfile] = [[join(app, 'function.mjs')], join(cwd, name)];
      const options = { entryPoints, outfile, format, bundle: true, platform: 'node' };
      expect(buildSync(options).warnings).toEqual([]);
      expect(statSync(outfile).size).toBeLessThan(2e6);
      expect(await run([name], { cwd, env })).toBe(
        'Refunded 900 euros. Your refund is on its way.\n',
      );
      expect(await run([name], { cwd })).toMatch(/^validation_failed A bundle .* BELAY_URL/);
    }
  } finally {
    await server.stop();
  }
});

it('holds its heavy dependencies as bundles with the same exports, and their licences', async () => {
  const vendor = join(app, 'node_modules/belay/dist/esm/vendor');
  const entries = globSync('**/*.{js,cjs}', { cwd: vendor, exclude: ['chunks', '@fastify'] });
  const exportsOf = async (cwd, specifierOf) => {
    const loads = entries.map(
      (entry) => `${entry.endsWith('.cjs') ? 'require' : 'import'}('${specifierOf(entry)}')`,
    );
    const script = `Promise.all([${loads}]).then((all) => console.log(all.flatMap(Object.keys).join()))`;
    const names = (await run(['-e', script], { cwd })).trim().split(',');
    return names.filter((name) => !['__esModule', 'module.exports'].includes(name)).sort();
  };
  expect(await exportsOf(vendor, (entry) => `./${entry}`)).toEqual(
    await exportsOf(ROOT, (entry) => entry.replace(/\.c?js$/, '')),
  );
  const licences = readFileSync(join(vendor, 'licenses.md'), 'utf8');
  for (const name of ['openai', '@anthropic-ai/sdk', '@opentelemetry/sdk-node', 'mongoose']) {
    expect(entries).toContain(`${name}.js`);
    expect(licences).toMatch(new RegExp(`^## ${name} .*\\n\\n### LICENSE`, 'm'));
    expect(existsSync(join(app, 'node_modules', name))).toBe(false);
  }
});

it("has pdf.js's character maps with their licence, and not the rest of it", async () => {
  const files = join(app, 'node_modules/belay/dist/esm/libs/files');
  const script = `console.log((await import('${files}/src/character-maps.js')).characterMaps())`;
  const maps = (await run(['--input-type=module', '-e', script])).trim();
  const paths = [
    `${maps}/UniJIS-UCS2-H.bcmap`,
    `${maps}/LICENSE`,
    `${app}/node_modules/pdfjs-dist`,
  ];
  expect(paths.map(existsSync)).toEqual([true, true, false]);
});

it('makes a project with `belay init` that installs, tests and starts', async () => {
  const cwd = join(folder, 'made');
  await run([BELAY, 'init', cwd, '--no-install']);
  await run(['install', '--prefer-offline', '--no-audit', '--no-fund'], { command: 'npm', cwd });
  expect(await run(['test'], { command: 'npm', cwd })).toMatch(/pass [1-9].*\n.*fail 0/);
  expect(await run(['start'], { command: 'npm', cwd })).toMatch(/refund/i);
  const [npx] = /npx.* belay/.exec(readFileSync(join(cwd, 'README.md'), 'utf8'));
  expect(await run([...npx.split(' ').slice(1), '--help'], { command: 'npx', cwd })).toContain(
    'Usage: belay',
  );
});

it('loads no Nest, Kafka or MongoDB code for a client and a worker', async () => {
  const packages = JSON.parse(await run(['loaded.mjs']))
    .filter((url) => url.startsWith('file:'))
    .map((url) => /.*\/node_modules\/(belay\/dist\/\w+\/\w+\/[^/]+|[^/]+)/.exec(url)?.[1] ?? url);
  expect([...new Set(packages)].sort()).toEqual([
    '@opentelemetry',
    'acorn',
    'acorn-walk',
    'belay/dist/cjs/libs/messages',
    'belay/dist/cjs/libs/sdk',
    'belay/dist/esm/libs/messages',
    'belay/dist/esm/libs/sdk',
    'eslint-scope',
    'estraverse',
    'eventsource-parser',
    'lru-cache',
    'zod',
  ]);
});
