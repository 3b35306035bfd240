// Takes the place of the SDK's load-runtime in the package, where the runtime is ESM alone.
import { constants, runInThisContext } from 'node:vm';

const { href } = new URL('../../../../esm/libs/runtime/src/index.js', import.meta.url);

/** Jest's own loader cannot load NestJS on every Node, and would load it anew for each test file. */
export function loadRuntime() {
  if (!process.env.JEST_WORKER_ID) return import(href);
  const importModuleDynamically = constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  return runInThisContext('(href) => import(href)', { importModuleDynamically })(href);
}
