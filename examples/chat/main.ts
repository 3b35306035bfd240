// Starts Belay, the agent's tools, the backend and the page.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Belay } from 'belay';
import { build, type InlineConfig, preview } from 'vite';
import { support } from './agent.ts';
import { signIn } from './server.ts';

const belay = new Belay();
await belay.serve(support);
await belay.saveBudget('each-customer', { usd: '0.50', period: 'day', scope: { user: '*' } });
const { key } = await belay.createKey({ name: 'operator', roles: ['approver'] });

const outDir = mkdtempSync(join(tmpdir(), 'belay-chat-'));
process.once('exit', () => rmSync(outDir, { recursive: true }));
const port = Number(process.env.PORT ?? 7430);
const page: InlineConfig = {
  root: join(import.meta.dirname, 'page'),
  logLevel: 'error',
  build: { outDir },
  preview: { host: '127.0.0.1', port, strictPort: true },
  plugins: [
    {
      name: 'sign-in',
      configurePreviewServer: ({ middlewares }) => void middlewares.use('/sign-in', signIn(belay)),
    },
  ],
};
await build(page);
await preview(page);
process.once('SIGINT', () => void belay.close().then(() => process.exit()));

console.log(`Customers chat at http://127.0.0.1:${port}`);
console.log(`Staff approve at ${await belay.url()}/#/approvals?key=${key}`);
