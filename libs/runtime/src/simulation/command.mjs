import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const COMMAND = fileURLToPath(new URL('../../../../tools/simulate/simulate.mjs', import.meta.url));

/** `npm run simulate`, for a test. The built code is several times faster than Jest's VM. */
export const command = (...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, [COMMAND, ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? (error ? error.signal : 0), stdout, stderr }),
    ),
  );
