import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Belay } from '@belay/sdk';
import { issueRefund, lookupOrder } from './tools.ts';

/** Belay's own flags, as far as a worker needs them. Belay checks the rest. */
export const { values: flags } = parseArgs({
  options: {
    port: { type: 'string', default: '7420' },
    data: { type: 'string', default: '.belay' },
  },
  strict: false,
});

function adminKey(): string {
  const file = join(String(flags.data), 'admin.key');
  if (process.env.BELAY_ADMIN_KEY) return process.env.BELAY_ADMIN_KEY;
  if (existsSync(file)) return readFileSync(file, 'utf8');
  console.error(`There is no ${file}. Start Belay first, or give --data or BELAY_ADMIN_KEY.`);
  return process.exit(1);
}

/** Serves the shop's tools until a signal comes, and then lets the running calls finish. */
export async function serveTools(url: string): Promise<void> {
  const worker = new Belay({ url, key: adminKey() }).worker({ tools: [lookupOrder, issueRefund] });
  const signal = new Promise((resolve) => {
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, resolve);
  });
  console.log(
    'A worker serves the tools of refund-agent. The shop has two orders: A-25 and A-4000.',
  );
  await signal;
  await worker.stop();
}
