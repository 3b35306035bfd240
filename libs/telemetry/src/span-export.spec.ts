import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { placeSpan, spanAt, SpanExport, traceparentOf } from './index.ts';

it('starts a trace when the traceparent is not valid', () => {
  expect(placeSpan('garbage', 'seed')).toEqual({
    ...placeSpan(undefined, 'seed'),
    parentSpanId: null,
  });
});

it('exports ended spans over OTLP, each with its own ids, times and service', async () => {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, body: await json(request) });
    response.end('{}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  process.env.OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${server.address().port}`;

  const root = placeSpan(undefined, 'run');
  const child = placeSpan(traceparentOf(root), 'call');
  const exporter = await SpanExport.overOtlp({});
  exporter.export([
    spanAt(root, 'orchestrator', { name: 'run', start: 1000, end: null, attributes: {} }),
    spanAt(child, 'llm-router', {
      name: 'chat m',
      start: 2000,
      end: 3000,
      attributes: { 'error.type': 'lost' },
    }),
    spanAt(root, 'orchestrator', { name: 'run', start: 1000, end: 4000, attributes: {} }),
  ]);
  await exporter.close();
  server.close();

  const exported = requests[0].body.resourceSpans.map(({ resource, scopeSpans }) => [
    resource.attributes.find(({ key }) => key === 'service.name').value.stringValue,
    scopeSpans[0].spans,
  ]);
  expect(requests.map(({ path }) => path)).toEqual(['/v1/traces']);
  expect(exported).toMatchObject([
    [
      'llm-router',
      [
        {
          ...child,
          startTimeUnixNano: '2000000000',
          endTimeUnixNano: '3000000000',
          status: { code: 2 },
        },
      ],
    ],
    ['orchestrator', [{ traceId: root.traceId, spanId: root.spanId }]],
  ]);
});

it("sends the environment's headers to its own endpoint alone", async () => {
  const keys = {};
  const server = createServer((request, response) => {
    keys[request.url] = [request.headers['x-collector-key'], request.headers.authorization];
    request.resume().on('end', () => response.end('{}'));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  process.env.OTEL_EXPORTER_OTLP_ENDPOINT = origin;
  process.env.OTEL_EXPORTER_OTLP_HEADERS = 'x-collector-key=ours';

  const span = { name: 'run', start: 1000, end: 2000, attributes: {} };
  for (const target of [{ url: `${origin}/other`, headers: { authorization: 'theirs' } }, {}]) {
    const exporter = await SpanExport.overOtlp(target);
    exporter.export([spanAt(placeSpan(undefined, 'run'), 'orchestrator', span)]);
    await exporter.close();
  }
  server.close();
  expect(keys).toEqual({ '/other': [undefined, 'theirs'], '/v1/traces': ['ours', undefined] });
});
