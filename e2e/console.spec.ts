import { readFileSync, writeFileSync } from 'node:fs';
import { freePort } from '@belay/servers';
import { approvals } from './console/approvals.ts';
import { inBrowser } from './console/browser.ts';
import { exactly } from './console/exactly.ts';
import { governing } from './console/governing.ts';
import { investigating } from './console/investigating.ts';
import { startIssuer } from './console/issuer.ts';
import { markup } from './console/markup.ts';
import { once } from './console/once.ts';
import { operating } from './console/operating.ts';
import { overtaken } from './console/overtaken.ts';
import { runs } from './console/runs.ts';
import { signIn } from './console/sign-in.ts';
import { truly } from './console/truly.ts';
import { unseen } from './console/unseen.ts';
import { weekend } from './console/weekend.ts';
import { EMBEDDED, installed } from './support/installations.ts';
import { useStack, WITH_CONTENT } from './support/stack.ts';

let issuer;
afterAll(() => issuer?.stop());

const test = useStack(async (stack) => {
  stack.url = `http://127.0.0.1:${await freePort()}`;
  stack.issuer = issuer = await startIssuer(stack.url);
  Object.assign(process.env, issuer.environment);
  const config = JSON.parse(readFileSync(stack.config, 'utf8'));
  writeFileSync(
    stack.config,
    JSON.stringify({ ...config, consoleUrl: stack.url, oidc: [issuer.config] }),
  );
  await installed(EMBEDDED)(stack);
}, WITH_CONTENT);

const browsing = inBrowser(test);
const ACTING = [unseen, once, overtaken, exactly];
const READING = [runs, truly, investigating];
for (const cases of [
  signIn,
  approvals,
  ...READING,
  operating,
  governing,
  ...ACTING,
  markup,
  weekend,
])
  cases(browsing);
