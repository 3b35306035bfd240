import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Belay } from '@belay/sdk';
import { exampleFile, startBelayDev } from './belay-dev.ts';
import { issueRefund, lookupOrder } from './tools.ts';

function configName({ OPENAI_API_KEY, ANTHROPIC_API_KEY }: NodeJS.ProcessEnv): string {
  if (OPENAI_API_KEY) return 'belay.openai.yaml';
  return ANTHROPIC_API_KEY ? 'belay.anthropic.yaml' : 'belay.yaml';
}

// `belay dev` checks the flags. Only the data folder matters here, since the key is kept in it.
const { values } = parseArgs({
  options: { data: { type: 'string', default: '.belay' } },
  strict: false,
});
const flags = ['--config', exampleFile(configName(process.env)), ...process.argv.slice(2)];
const runtime = await startBelayDev(flags, { print: console.log });

const key =
  process.env.BELAY_ADMIN_KEY || readFileSync(join(String(values.data), 'admin.key'), 'utf8');
const worker = new Belay({ url: runtime.url, key }).worker({ tools: [lookupOrder, issueRefund] });
console.log('A worker serves the tools of refund-agent. The shop has two orders: A-25 and A-4000.');

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => void worker.stop().then(() => runtime.process.kill()));
}
await runtime.exited;
process.exit(runtime.process.exitCode ?? 1);
