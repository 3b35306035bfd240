// Compiles the workspace into dist/, the code of the package. It must run on Node 20 too.
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { transformSync } from '@swc/core';
import { buildConsole } from './console.mjs';
import {
  CLIENT_PROJECTS,
  CONSOLE,
  filesIn,
  manifestOf,
  PROJECTS,
  relinked,
  root,
  sourcesOf,
  write,
} from './layout.mjs';
import { bundleVendors, vendored, vendorsOf } from './vendor.mjs';

const STAND_INS = {
  'libs/sdk/src/load-runtime.ts': 'tools/package/load-runtime.mjs',
  'libs/files/src/character-maps.ts': 'tools/package/character-maps.mjs',
};

function requireDependencies() {
  const { dependencies, devDependencies } = manifestOf('.');
  const own = { ...devDependencies, ...dependencies };
  const needed = Object.assign({}, ...PROJECTS.map((project) => manifestOf(project).dependencies));
  const wrong = Object.keys({ ...dependencies, ...needed }).filter(
    (name) => !name.startsWith('@belay/') && own[name] !== needed[name],
  );
  if (wrong.length > 0)
    throw new Error(
      `The root package.json must have the dependencies of its projects. It differs in: ${wrong.join(', ')}.`,
    );
}

function compile(file, type) {
  const { code } = transformSync(readFileSync(join(root, STAND_INS[file] ?? file), 'utf8'), {
    filename: join(root, file),
    cwd: root,
    module: { type, ignoreDynamic: true },
  });
  return relinked(code, file);
}

function assetsOf(project) {
  const yaml = readdirSync(join(root, project)).filter((name) => name.endsWith('.yaml'));
  return [...yaml.map((name) => join(project, name)), ...filesIn(join(project, 'assets'))];
}

requireDependencies();
rmSync(join(root, 'dist'), { recursive: true, force: true });
for (const project of PROJECTS) {
  const vendors = vendorsOf(project);
  for (const file of sourcesOf(project)) {
    const name = file.replace(/\.ts$/, '.js');
    const code = vendored(compile(file, 'es6'), join('dist/esm', name), vendors);
    write(join('dist/esm', name), code, { mode: code.startsWith('#!') ? 0o755 : 0o644 });
    if (CLIENT_PROJECTS.includes(project)) write(join('dist/cjs', name), compile(file, 'commonjs'));
  }
  for (const file of assetsOf(project))
    write(join('dist/esm', file), readFileSync(join(root, file)));
}
await bundleVendors();
// The folder holds the maps' licence too.
cpSync(join(root, 'node_modules/pdfjs-dist/cmaps'), join(root, 'dist/esm/libs/files/cmaps'), {
  recursive: true,
});
write('dist/cjs/package.json', '{"type": "commonjs"}\n');
await buildConsole(join('dist/esm', CONSOLE, 'dist'));
