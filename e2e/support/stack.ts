import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '@belay/servers';
import { parse } from 'yaml';
import { startCompany } from './company.ts';
import { startEmbedder } from './embedder.ts';
import { startHttpApi } from './http-api.ts';
import { writeSkills } from './skills.ts';
import { MCP_TOKEN, startMcpServers } from './mcp-server.ts';
import { modelKinds } from './model-kinds.ts';
import { startProviderModules } from './provider-modules.ts';
import { ROOT } from './processes.ts';
import { PROVIDER_KEY, startProvider } from './provider.ts';
import { newTenant } from './tenant.ts';
import { REAL_TIME } from './time.ts';

const NIGHT_SHIFT = parse(readFileSync(`${ROOT}examples/night-shift/belay.yaml`, 'utf8'));

export const WITH_CONTENT = { traces: { content: true } };

const ADMIN_KEY = 'e2e-admin-key';

/**
 * One runtime for a whole file. `start` fills in `url`, `stop` and whatever else that runtime has.
 * Gives a form of `it` whose test runs beside the others, in a tenant of its own.
 */
export function useStack(start, moreConfig = {}) {
  const stack = {};
  beforeAll(async () => {
    Object.assign(process.env, { TEST_PROVIDER_KEY: PROVIDER_KEY, BELAY_ADMIN_KEY: ADMIN_KEY });
    process.env.BELAY_LOG_LEVEL ??= 'error';
    stack.adminKey = ADMIN_KEY;
    stack.folder = mkdtempSync(join(tmpdir(), 'belay-e2e-'));
    stack.config = join(stack.folder, 'belay.yaml');
    stack.provider = await startProvider();
    stack.modules = await startProviderModules(stack.folder);
    stack.company = await startCompany();
    stack.embedder = await startEmbedder();
    stack.mcp = await startMcpServers();
    Object.assign(process.env, stack.company.environment, { TEST_MCP_TOKEN: MCP_TOKEN });
    stack.http = await startHttpApi(stack.folder);
    Object.assign(process.env, stack.http.environment);
    stack.shopUrl = `http://127.0.0.1:${await freePort()}`;
    stack.keyFile = join(stack.folder, 'provider.key');
    writeFileSync(stack.keyFile, 'first-key\n');
    const providers = modelKinds({
      ...stack.provider,
      closedPort: await freePort(),
      keyFile: 'provider.key',
    });
    writeFileSync(
      stack.config,
      JSON.stringify({
        models: {
          echo: { provider: 'scripted' },
          // What `auto` stands for.
          scripted: { provider: 'scripted' },
          ...stack.modules.models,
          ...NIGHT_SHIFT.models,
          vectors: stack.embedder.entry('first'),
        },
        knowledge: { embedder: 'vectors' },
        allowedOrigins: [stack.shopUrl],
        skills: writeSkills(stack.folder),
        providers,
        mcpServers: { ...stack.mcp.config, ...stack.http.mcpServers },
        httpTools: stack.http.httpTools,
        strategies: {
          vote: `${ROOT}examples/patterns/vote.strategy.mjs`,
          obedient: `${ROOT}e2e/support/obedient-strategy.mjs`,
        },
        ...stack.company.config,
        ...moreConfig,
      }),
    );
    await start(stack);
  }, 300_000);

  afterAll(async () => {
    stack.provider.stop();
    stack.modules.stop();
    stack.company.stop();
    await stack.topics?.close();
    await stack.stop?.();
    stack.mcp.stop();
    stack.http.stop();
    stack.embedder.stop();
    rmSync(stack.folder, { recursive: true });
  });

  const inTenant = (body) => async () => {
    const tenant = await newTenant(stack);
    await Promise.resolve(body(tenant, stack)).finally(tenant.close);
    // Belay mends some refusals by asking again, which would hide a malformed request.
    expect(tenant.models.flatMap(({ refusals }) => refusals)).toEqual([]);
  };
  const test = (name, body) => it.concurrent(name, inTenant(body));
  /** For a test that kills or stops the runtime, or needs it quiet. */
  test.alone = (name, body) => it(name, inTenant(body), 240_000);
  /** For a test that lets time pass. Its body also gets a clock, which here is the real one. */
  test.overTime = (name, body) => test(name, (t) => body(t, stack, REAL_TIME));
  test.inTenant = inTenant;
  return test;
}
