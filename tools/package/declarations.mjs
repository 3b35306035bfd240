import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { CLIENT_PROJECTS, manifestOf, relinked, root, sourcesOf } from './layout.mjs';

/** The source of each entry point that has types, by its specifier. */
export const ENTRY_POINTS = Object.entries(manifestOf('.').exports).flatMap(([path, to]) =>
  to.import
    ? [[join('belay', path), to.import.replace('./dist/esm/', '').replace(/\.js$/, '.ts')]]
    : [],
);

/** The declarations that the entry points lead to, by source file. */
export function declarations(changes = {}) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const files = new Set(ENTRY_POINTS.map(([, file]) => file));
  const program = ts.createProgram(
    CLIENT_PROJECTS.flatMap(sourcesOf).map((file) => join(root, file)),
    {
      ...options,
      ...changes,
      noEmit: false,
      noCheck: true,
      declaration: true,
      emitDeclarationOnly: true,
      stripInternal: true,
    },
  );

  const found = new Map();
  for (const file of files) {
    program.emit(program.getSourceFile(join(root, file)), (_name, text) =>
      found.set(file, relinked(text, file)),
    );
    if (!found.has(file)) throw new Error(`${file} gives no declarations.`);
    for (const { fileName } of ts.preProcessFile(found.get(file)).importedFiles)
      if (fileName.startsWith('.'))
        files.add(relative(root, join(root, dirname(file), fileName.replace(/\.js$/, '.ts'))));
  }
  return found;
}
