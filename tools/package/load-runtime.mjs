// Takes the place of the SDK's load-runtime in the package, where the runtime is ESM alone.
import { existsSync } from 'node:fs';
import { constants, runInThisContext } from 'node:vm';
// eslint-disable-next-line @nx/enforce-module-boundaries -- It is compiled as a file of the SDK.
import { BelayError } from '@belay/messages';

// A bundler cannot follow a path in a variable, so it leaves the runtime out.
const RUNTIME = '../../../../esm/libs/runtime/src/index.js';

const NOT_BUNDLED =
  "A bundle does not hold Belay's embedded runtime. Give `url` or set BELAY_URL, or keep the package belay out of the bundle and install it beside.";

/** Jest's own loader cannot load NestJS on every Node, and would load it anew for each test file. */
export async function loadRuntime() {
  // A bundle in CommonJS has no URL.
  const url = import.meta.url && new URL(RUNTIME, import.meta.url);
  if (!url || !existsSync(url)) throw new BelayError('validation_failed', NOT_BUNDLED);
  if (!process.env.JEST_WORKER_ID) return import(url.href);
  const importModuleDynamically = constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  return runInThisContext('(href) => import(href)', { importModuleDynamically })(url.href);
}
