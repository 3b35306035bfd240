// Bundles heavy dependencies into the package, without the sources, maps and types that are most of their weight.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { build } from 'rolldown';
import { manifestOf, root, write } from './layout.mjs';

const VENDOR = 'dist/esm/vendor';
const ENTRY = '\0entry:';
const INTEROP = ['__esModule', 'module.exports'];
const USE =
  /(from |import[ (]|require\(|meta\.url\)\(|require\.resolve\()(['"])([@\w][\w@./-]*)\2/g;
const LEFT_REQUIRE = /require(?:\$\d+|\(\))?\("([@\w][^"]*)"\)/g;
const LICENCE = /^(\w+-)?(licen[cs]e|notice|copying)(?!.*\.([cm]?[jt]s|map)$)/i;

const NOTICES_HEAD = `# Bundled packages

The code in this folder comes from the packages below. The files of @fastify/swagger-ui are
Swagger UI, which is SmartBear Software's and under Apache-2.0.`;

const { dependencies, devDependencies } = manifestOf('.');

/** The specifiers that the code names, by how it takes them. */
const used = { esm: new Set(), cjs: new Set(), file: new Set() };
const EXTENSIONS = { esm: '.js', cjs: '.cjs', file: '' };

const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
/** The folder of the installed package that holds a file. */
const folderOf = (file) => /.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json')));

/** Those of a project's dependencies that the root has for development alone. */
export const vendorsOf = (project) =>
  Object.keys(manifestOf(project).dependencies ?? {}).filter((name) => name in devDependencies);

function kindOf(lead) {
  if (lead === 'require.resolve(') return 'file';
  return /^(from|import)/.test(lead) ? 'esm' : 'cjs';
}

/** Points the code of `file` at the copies of `vendors`, which `bundleVendors` then makes. */
export function vendored(code, file, vendors) {
  return code.replace(USE, (all, lead, _quote, specifier) => {
    if (!vendors.includes(packageOf(specifier))) return all;
    const kind = kindOf(lead);
    used[kind].add(specifier);
    const target = join(VENDOR, specifier + EXTENSIONS[kind]);
    return lead + JSON.stringify(relative(dirname(file), target).replaceAll(sep, '/'));
  });
}

/** A bundler cannot list the exports of CommonJS, so Node is asked for them. */
async function entryOf(specifier, format) {
  if (format === 'cjs') return `module.exports = require('${specifier}');`;
  const names = Object.keys(await import(specifier)).filter((name) => !INTEROP.includes(name));
  return `export { ${names.join(', ')} } from '${specifier}';`;
}

function needs(manifest, name) {
  const isPeer =
    manifest.peerDependencies?.[name] && !manifest.peerDependenciesMeta?.[name]?.optional;
  return Boolean(manifest.name === name || manifest.dependencies?.[name] || isPeer);
}

const isInstalledWithBelay = (name, folder) =>
  name in dependencies && manifestIn(folder).version === manifestOf(`node_modules/${name}`).version;

const linking = (format) => ({
  name: 'linking',
  resolveId: {
    filter: { id: /^[^.#/]/ },
    async handler(id, importer, options) {
      if (id.startsWith(ENTRY)) return id;
      const from = importer && folderOf(importer);
      if (!from || isBuiltin(id)) return null;
      // An optional package is the user's to install, even if the checkout has it.
      if (!needs(manifestIn(from), packageOf(id))) return { id, external: true };
      const found = await this.resolve(id, importer, options);
      return isInstalledWithBelay(packageOf(id), folderOf(found.id))
        ? { id, external: true }
        : found;
    },
  },
  load: {
    filter: { id: new RegExp(`^${ENTRY}`) },
    handler: (id) => entryOf(id.slice(ENTRY.length, id.lastIndexOf('.')), format),
  },
  // OpenTelemetry's own build has renamed the `require` of gRPC, which hides it from ours.
  transform: {
    filter: { id: /otlp-grpc-exporter-base/ },
    handler: (code) => code.replaceAll('__require("', 'require("'),
  },
});

/** Each specifier is an entry of its own, so what the code loads late stays late. */
async function bundle(format) {
  const suffix = format === 'esm' ? '.mjs' : '.cjs';
  const { output } = await build({
    input: Object.fromEntries([...used[format]].map((name) => [name, ENTRY + name + suffix])),
    cwd: root,
    platform: 'node',
    // The builds that Node takes, which are those that the tests of the sources run.
    resolve: { mainFields: ['main'] },
    tsconfig: false,
    plugins: [linking(format)],
    output: {
      dir: join(root, VENDOR),
      format,
      entryFileNames: `[name]${EXTENSIONS[format]}`,
      chunkFileNames: `chunks/[name]-[hash]${EXTENSIONS[format]}`,
      // Libraries tell errors and types apart by the names of their classes.
      keepNames: true,
      comments: { legal: true, annotation: false, jsdoc: false },
    },
  });
  return output;
}

function copy(specifier) {
  const file = createRequire(import.meta.url).resolve(specifier);
  cpSync(file, join(root, VENDOR, specifier));
  return file;
}

/** Such a `require` works in the checkout, and fails only where the package is installed. */
function refuseHiddenRequires(chunks, folders) {
  const bundled = new Set(folders.map((folder) => manifestIn(folder).name));
  for (const { fileName, code } of chunks)
    for (const [, specifier] of code.matchAll(LEFT_REQUIRE))
      if (bundled.has(packageOf(specifier)) && !(packageOf(specifier) in dependencies))
        throw new Error(
          `${VENDOR}/${fileName} still requires ${specifier}. Show that call to the bundler in tools/package/vendor.mjs.`,
        );
}

/** Deeper ones cover the code that a package has itself copied. */
const licencesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : licencesIn(path);
    return LICENCE.test(entry.name) ? [path] : [];
  });

function noticeOf(folder) {
  const { name, version, license } = manifestIn(folder);
  const texts = licencesIn(folder).map(
    (file) => `### ${relative(folder, file)}\n\n${readFileSync(file, 'utf8').trim()}`,
  );
  return [`## ${name} ${version} (${license})`, ...texts].join('\n\n');
}

export async function bundleVendors() {
  const chunks = [...(await bundle('esm')), ...(await bundle('cjs'))];
  const files = [...chunks.flatMap(({ moduleIds }) => moduleIds), ...[...used.file].map(copy)];
  const folders = [...new Set(files.map(folderOf))].filter(Boolean);
  refuseHiddenRequires(chunks, folders);
  const notices = [...new Set(folders.map(noticeOf))].sort();
  write(join(VENDOR, 'licenses.md'), `${[NOTICES_HEAD, ...notices].join('\n\n')}\n`);
}
