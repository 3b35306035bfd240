import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Belay, defineAgent, tool } from '@belay/sdk';
import { context, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { TracerProvider } from '@opentelemetry/sdk-trace';
import { z } from 'zod';
import { until } from './support/waiting.ts';

Object.assign(process.env, {
  BELAY_LOG_LEVEL: 'error',
  LANGFUSE_PUBLIC_KEY: 'pk',
  LANGFUSE_SECRET_KEY: 'sk',
  TEST_OTLP_KEY: 'secret',
});

const folder = mkdtempSync(join(tmpdir(), 'belay-exporters-'));
const received = [];
const collector = createServer(async (request, response) => {
  const { resourceSpans } = await json(request);
  const spans = resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans);
  received.push({ path: request.url, headers: request.headers, spans });
  if (request.url !== '/hangs') response.end('{}');
});
collector.keepAliveTimeout = 0;
beforeAll(() => once(collector.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => {
  collector.close();
  rmSync(folder, { recursive: true });
});

const origin = () => `http://127.0.0.1:${collector.address().port}`;
const sentTo = (path) => received.filter((one) => one.path === path);
const valuesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

const script = [
  { when: 'paid', text: 'Done.' },
  { calls: [{ tool: 'pay', arguments: { iban: 'secret-iban' } }] },
];
const belayWith = (name, traces) =>
  new Belay({
    data: join(folder, name),
    config: {
      models: {
        m: { provider: 'scripted', script, price: { inputPerMillion: '1', outputPerMillion: '1' } },
      },
      traces,
    },
  });
const agentThat = (run) =>
  defineAgent({
    name: 'shop',
    models: ['m'],
    tools: [tool({ name: 'pay', input: z.looseObject({}), run })],
  });

it('gives spans and their content to every exporter, while one hangs and one cannot write', async () => {
  const [file, atif] = [join(folder, 'spans.jsonl'), join(folder, 'atif')];
  const exporters = [
    { type: 'otlp', url: `${origin()}/hangs` },
    { type: 'json', file: folder },
    {
      type: 'otlp',
      url: `${origin()}/v1/traces`,
      headers: { 'x-api-key': { env: 'TEST_OTLP_KEY' } },
    },
    { type: 'langfuse', baseUrl: origin() },
    { type: 'json', file },
    { type: 'atif', folder: atif },
  ];
  const [belay, agent] = [belayWith('all', { content: true, exporters }), agentThat(() => 'paid')];
  const { run, costUsd } = await belay.run(agent, 'Pay it.');
  await until(() => sentTo('/hangs')[0]);
  expect((await belay.run(agent, 'Again.')).output).toBe('Done.');

  const ofRun = (path) =>
    sentTo(path)
      .flatMap(({ spans }) => spans)
      .filter(({ traceId }) => traceId === run.traceId);
  const [LANGFUSE, trajectory] = [
    '/api/public/otel/v1/traces',
    join(atif, 'default', `${run.id}.json`),
  ];
  await until(
    () =>
      ofRun('/v1/traces').length === 7 && ofRun(LANGFUSE).length === 7 && existsSync(trajectory),
  );
  expect([
    sentTo('/v1/traces')[0].headers['x-api-key'],
    sentTo(LANGFUSE)[0].headers.authorization,
  ]).toEqual(['secret', `Basic ${btoa('pk:sk')}`]);
  expect(
    valuesOf(ofRun('/v1/traces').find(({ name }) => name === 'execute_tool pay')),
  ).toMatchObject({
    'belay.run.id': run.id,
    'gen_ai.tool.call.arguments': '{"iban":"secret-iban"}',
    'gen_ai.tool.call.result': 'paid',
  });
  const costs = ofRun(LANGFUSE).map((span) => valuesOf(span)['gen_ai.usage.cost'] ?? 0);
  expect(costs.reduce((sum, one) => sum + one)).toBeCloseTo(Number(costUsd), 9);
  const lines = readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ v, traceId }) => v === 1 && traceId === run.traceId)).toHaveLength(7);
  expect(JSON.parse(readFileSync(trajectory, 'utf8')).steps.map(({ message }) => message)).toEqual([
    'Pay it.',
    '',
    'Done.',
  ]);
  collector.closeAllConnections();
  await belay.close();
});

it('exports all spans of a program that closes as soon as its runs have ended', async () => {
  const belay = belayWith('brief', {
    exporters: [{ type: 'json', file: join(folder, 'brief.jsonl') }],
  });
  const agent = agentThat(() => 'paid');
  for (let n = 0; n < 2; n++) await belay.run(agent, 'Pay it.');
  await belay.close();
  expect(readFileSync(join(folder, 'brief.jsonl'), 'utf8').trim().split('\n')).toHaveLength(14);
});

it("holds no content unless asked, and lies between the caller's spans and the worker's own", async () => {
  const storage = new AsyncLocalStorage();
  context.setGlobalContextManager({
    active: () => storage.getStore() ?? ROOT_CONTEXT,
    with: (given, work, self, ...args) => storage.run(given, () => work.call(self, ...args)),
  });
  const tracer = new TracerProvider().getTracer('shop');
  let own;
  const agent = agentThat(async () => {
    await Promise.resolve();
    own = tracer.startSpan('charge the card');
    return 'paid';
  });
  const [belay, outer] = [belayWith('plain', {}), tracer.startSpan('checkout')];
  await belay.serve(agent);
  const { run } = await context.with(trace.setSpan(ROOT_CONTEXT, outer), () =>
    belay.run(agent, 'Pay it.'),
  );
  const { spans } = await until(async () => {
    const found = await belay.trace(run).catch(() => undefined);
    return found?.spans.length === 7 && found.spans.every(({ end }) => end) && found;
  });
  await belay.close();
  const { traceId, spanId } = outer.spanContext();
  expect([
    run.traceId,
    spans[0].parentSpanId,
    own.spanContext().traceId,
    own.parentSpanContext.spanId,
  ]).toEqual([
    ...[traceId, spanId, traceId],
    spans.find(({ name }) => name === 'execute_tool pay').spanId,
  ]);
  expect(JSON.stringify(spans)).not.toMatch(/Pay it|secret-iban|Done\./);
});
