import { AsyncLocalStorage } from 'node:async_hooks';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { jest } from '@jest/globals';
import { z } from 'zod';
import { Belay, defineAgent, tool } from './index.ts';
import { startTestBelay } from './testing/index.ts';

const data = mkdtempSync(join(tmpdir(), 'belay-calls-'));
const script = [{ when: 'found', text: 'Done.' }, { calls: [{ tool: 'find', arguments: {} }] }];
const own = new Belay({ data, config: { models: { m: { provider: 'scripted', script } } } });
const joined = new Belay({ data, serve: false });

const contexts = [];
const find = tool({
  name: 'find',
  input: z.object({}),
  run: (_none, { context }) => (contexts.push(context), { found: new Date(0), lost: undefined }),
});
const agent = defineAgent({ name: 'finder', models: ['m'], tools: [find] });

beforeAll(() => own.serve(agent));
afterEach(() => jest.restoreAllMocks());
afterAll(async () => {
  await joined.close();
  await own.close();
  rmSync(data, { recursive: true });
});

it('runs, streams and exports with no HTTP', async () => {
  const fetched = jest.spyOn(globalThis, 'fetch');
  const types = [];
  const watched = await own.run(agent, 'go', { onEvent: ({ type }) => types.push(type) });
  const { output } = await own.run(agent, 'go');
  expect([watched.output, output, types.slice(-3)]).toEqual([
    'Done.',
    'Done.',
    ['model.delta', 'model.answered', 'run.completed'],
  ]);
  while ((await own.audit()).items.length === 0);
  expect(await text(await own.exportAudit())).toContain('finder');
  expect(await text(await own.exportAudit({ after: 1e9 }))).not.toContain('finder');
  expect(fetched).not.toHaveBeenCalled();
});

it("asks another program's runtime for a start, and then for the result with its steps", async () => {
  await joined.me();
  const fetched = jest.spyOn(globalThis, 'fetch');
  const result = await joined.run(agent, 'go', { id: 'far' });
  expect(fetched.mock.calls.map(([url]) => new URL(url).pathname)).toEqual([
    '/v1/runs',
    '/v1/runs/far/result',
  ]);
  expect(result.steps).toHaveLength(2);
  expect(await own.result('far')).toStrictEqual(result);
  expect(await own.result('far', { onEvent: () => undefined })).toStrictEqual(result);
});

it('passes values as JSON, and shares no object with the runtime', async () => {
  class Point {
    x = 1;
  }
  const context = { at: new Date(0), gone: undefined, point: new Point(), list: [NaN] };
  const { id } = await own.start(agent, 'go', { context, labels: { a: 'b' } });
  context.point.x = 2;
  // The runtime gets its turns, though this loop waits for nothing else.
  while ((await own.get(id)).endedAt === null);
  const at = '1970-01-01T00:00:00.000Z';
  expect(contexts.at(-1)).toStrictEqual({ at, point: { x: 1 }, list: [null] });
  const { run, toolCalls } = await own.result(id);
  expect(toolCalls[0].result).toStrictEqual({ found: at });
  run.labels.a = 'changed';
  expect((await own.get(id)).labels).toEqual({ a: 'b' });
});

const nested = (depth) => (depth === 0 ? 0 : [nested(depth - 1)]);

it.each([
  ['not_found', (belay) => belay.get('no/such run')],
  ['not_found', (belay) => belay.agent('')],
  ['validation_failed', (belay) => belay.start('finder', 'go', { maxTurn: 1 })],
  ['validation_failed', (belay) => belay.runs({ limit: 0 })],
  ['validation_failed', (belay) => belay.start('finder', nested(70))],
  ['too_large', (belay) => belay.start('finder', 'é'.repeat(5 * 2 ** 20))],
  ['TypeError', (belay) => belay.start('finder', 1n)],
])('refuses with %s as HTTP does', async (expected, ask) => {
  const refusalOf = (belay) =>
    ask(belay).catch(({ name, code = name, message, errors }) => ({ code, message, errors }));
  const refusal = await refusalOf(own);
  expect([refusal.code, refusal]).toEqual([expected, await refusalOf(joined)]);
});

it('checks the tenant that a program names', async () => {
  const belay = new Belay({ data: join(data, 'other'), config: {}, tenant: 'nobody' });
  await expect(belay.me()).rejects.toThrow('names no tenant');
  await belay.close();
});

it("keeps a caller's context out of the runtime, and gives a large result whole", async () => {
  const [caller, seen] = [new AsyncLocalStorage(), []];
  const large = 'x'.repeat(1_500_000);
  const read = tool({ name: 'read', input: z.object({}), readOnly: true, run: () => large });
  const belay = await startTestBelay({
    model: () => (seen.push(caller.getStore()) < 5 ? { calls: [{ tool: 'read' }] } : 'Done.'),
  });
  const reader = defineAgent({ name: 'reader', models: ['m'], tools: [read] });
  await belay.serve(reader);
  const { toolCalls } = await caller.run('mine', () => belay.run(reader, 'go'));
  await belay.close();
  expect(toolCalls.map(({ result }) => result === large)).toEqual([true, true, true, true]);
  expect(seen).not.toContain('mine');
});
