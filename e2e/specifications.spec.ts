import { globSync, readFileSync } from 'node:fs';
import { startEmbedded } from '@belay/runtime';
import { parse } from 'yaml';
import { ROOT } from './support/processes.ts';
import { answerFaults, faultsBy, messageFaults, readSpec } from './support/specs.ts';
import { useStack } from './support/stack.ts';
import { request } from './support/tenant.ts';
import { embeddedTopics } from './support/topics.ts';
import { until } from './support/waiting.ts';

const test = useStack(async (stack) => {
  const { folder: dataFolder, config: configFile, adminKey } = stack;
  const runtime = await startEmbedded({ dataFolder, configFile, adminKey, port: 0 });
  Object.assign(stack, runtime, { topics: await embeddedTopics(runtime.bus) });
});

const openApi = readSpec('openapi.json');
const read = (file) => readFileSync(ROOT + file, 'utf8');

describe('OpenAPI', () => {
  test('is served as it is committed, and names each route once', async (_t, stack) => {
    expect((await request(stack.url, undefined, 'GET', '/openapi.json')).body).toEqual(openApi);
    const operations = Object.entries(openApi.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId }]) => ({
        route: `${method.toUpperCase()} ${path.replace(/{(\w+)}/g, ':$1')}`,
        operationId,
      })),
    );
    const forPages = /^HEAD| \/(docs\/|assets\/|sign-in|$)/;
    expect(operations.map(({ route }) => route).sort()).toEqual(
      stack.routes.filter((route) => !forPages.test(route)).sort(),
    );
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  });

  // cases/every-route.ts checks each route's JSON.
  test('declares the answers that are not JSON', async (t) => {
    const run = await t.run(await t.agent('echo'));
    for (const [path, accept] of [
      ['/v1/runs/:id/events', 'text/event-stream'],
      ['/v1/spend', 'text/csv'],
      ['/v1/audit/actions', 'text/csv'],
      ['/v1/audit/export', 'application/x-ndjson'],
      ['/docs', 'text/html'],
    ]) {
      const answer = await t.api('GET', path.replace(':id', run.id), undefined, { accept });
      expect([answer.type.split(';')[0], answerFaults(`GET ${path}`, answer)]).toEqual([
        accept,
        [],
      ]);
    }
  });

  test('has examples that the API takes', async (t) => {
    const { id } = await t.run(await t.agent('echo'));
    await t.belay.startBatch(await t.agent('echo'), ['go'], { id });
    const filled = (path) => path.replace('{name}', 'support').replace('{id}', id);
    const examples = Object.entries(openApi.paths).flatMap(([path, methods]) =>
      Object.entries(methods).flatMap(([method, { requestBody }]) => {
        const { example } = requestBody?.content['application/json'] ?? {};
        return example ? [[method.toUpperCase(), filled(path), example]] : [];
      }),
    );
    expect(examples.map(([, path]) => path)).toContain('/v1/runs');
    for (const call of examples) {
      const { status, text } = await t.api(...call);
      expect(`${status} ${call[1]} ${text}`).toMatch(/^20[01]/);
    }
  });

  it('tells how an agent is written from how it is read', () => {
    const faults = (name) =>
      faultsBy(['openapi.json', 'components', 'schemas', name], {
        name: 'a',
        models: ['m'],
        pii: true,
      });
    expect(faults('AgentDefinitionInput')).toEqual([]);
    expect(faults('AgentDefinition')).not.toEqual([]);
  });

  test('has a page that needs no key and no other host', async (_t, stack) => {
    const page = await fetch(`${stack.url}/docs`);
    expect(page.headers.get('content-security-policy')).toContain("default-src 'self';");
    const links = [...(await page.text()).matchAll(/(?:src|href)="(?!data:)(.*?)"/g)];
    const files = links.map(async ([, link]) => {
      const { status, type, text } = await request(stack.url, undefined, 'GET', `/${link}`);
      return [status, type.split(';')[0], /swagger-?ui/i.test(text)];
    });
    expect(await Promise.all(files)).toEqual([
      [200, 'text/css', true],
      [200, 'text/javascript', true],
      [200, 'text/javascript', true],
    ]);
    expect((await request(stack.url, undefined, 'GET', '/docs/..%2Findex.js')).status).toBe(404);
  });
});

test('AsyncAPI describes what is on the public topics', async (t, { topics }) => {
  await t.belay.saveBudget('small', { tokens: 10_000, thresholds: [1] });
  const model = t.model(() => ({ text: 'Hello.', usage: { input: 200, output: 50 } }));
  const task = { tenant: t.id, agent: await t.agent(model), input: 'word '.repeat(200) };
  const unreadable = { ...task, unknown: 1 };
  expect(messageFaults('tasks', 'payload', task)).toEqual([]);
  expect(messageFaults('tasks', 'payload', unreadable)).not.toEqual([]);
  for (const one of [task, unreadable]) await topics.send('tasks', JSON.stringify(one));

  for (const topic of ['results', 'events', 'dead-letters']) {
    const { value, headers } = await until(() => topics.read[topic][0]);
    expect(messageFaults(topic, 'payload', JSON.parse(value))).toEqual([]);
    expect(messageFaults(topic, 'headers', headers)).toEqual([]);
  }
});

describe("an editor's schema", () => {
  const faultsOf = (kind, yaml) => faultsBy([`${kind}.schema.json`], parse(yaml, { merge: true }));

  it.each(
    globSync('examples/*/*.yaml', { cwd: ROOT, exclude: ['**/*.eval.yaml', '**/*.openapi.yaml'] }),
  )('accepts %s', (file) => {
    expect(faultsOf(/\/belay\.[^/]*$/.test(file) ? 'belay' : 'agent', read(file))).toEqual([]);
  });

  it.each([
    ['agent', '{name: a, models: [m], pii: true}'],
    ['agent', '{name: a, models: [m], pii: {mode: mask}}'],
    ['belay', 'providers:\n  anthropic:\n'],
    ['belay', 'providers: {ollama: {maxConcurrent: 1}, work: {provider: openai}}'],
    ['belay', 'models:\nagents:\n'],
  ])('accepts for %s: %j', (kind, yaml) => expect(faultsOf(kind, yaml)).toEqual([]));

  it.each([
    ['agent', '{name: a, models: [m], maxTurn: 1}'],
    ['agent', '{name: a, models: [m], pii: {mood: mask}}'],
    ['agent', '{name: a, models: [m], pii: "true"}'],
    ['agent', '{name: a, models: [m], tools: [{name: t, idempotnt: true}]}'],
    ['agent', '{name: a}'],
    ['belay', 'model: {}'],
    ['belay', 'models: {m: {provider: openai, model: x, apiKey: k}}'],
    ['belay', 'providers: {anthropic: {apiKey: k}}'],
    ['belay', 'providers:\n  work:\n'],
  ])('refuses for %s: %j', (kind, yaml) => expect(faultsOf(kind, yaml)).not.toEqual([]));
});
