import { ROUTES } from '@belay/messages';
import { hangs } from '../support/provider.ts';
import { newTenant, OVER_500, REFUND, request } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

const TRACE_ID = '0af7651916cd43dd8448eb211c80319c';

function parseFrames(text) {
  return [...text.matchAll(/^id: (\d+)\nevent: (.+)\ndata: (.+)$/gm)].map(([, id, type, data]) => {
    const event = JSON.parse(data);
    expect(event).toMatchObject({ seq: Number(id), type });
    return event;
  });
}

export function api(test) {
  describe('keys and tenants', () => {
    test('answers 401 on every route to a wrong or missing key', async (_t, stack) => {
      for (const [method, path] of Object.keys(ROUTES).map((route) => route.split(' '))) {
        for (const key of [undefined, 'wrong']) {
          const { status, body } = await request(stack.url, key, method, path.replace(/:\w+/, 'x'));
          expect([path, status, (body.error ?? body).code]).toEqual([path, 401, 'unauthenticated']);
        }
      }
    });

    test('wants no key for health and the OpenAPI document', async (_t, stack) => {
      const get = (path) => request(stack.url, undefined, 'GET', path);
      // Its checks have time limits, which a busy machine can miss.
      await until(async () => (await get('/readyz')).status === 200);
      const [health, openapi] = [await get('/healthz'), await get('/openapi.json')];
      expect([health.status, openapi.status]).toEqual([200, 200]);
      expect(openapi.body.components.schemas.RunRequest.required).toEqual(['agent', 'input']);
    });

    test('lets the admin alone make a tenant, once', async (t, stack) => {
      const make = async (key, id) =>
        (await request(stack.url, key, 'POST', '/v1/tenants', { id })).status;
      expect([
        await make(t.key, 'new'),
        await make(stack.adminKey, t.id),
        await make(stack.adminKey, 'default'),
      ]).toEqual([403, 409, 409]);
    });

    test("shows a tenant nothing of another's", async (t, stack) => {
      const { run } = await t.refundRun(4000, { policy: [OVER_500] }, { id: 'shared-id' });
      const [approval] = await t.pending(run);
      await t.trace(run, () => true);
      const other = await newTenant(stack);
      const answers = await Promise.all([
        ...['', '/events', '/trace'].map((tail) => other.api('GET', `/v1/runs/${run.id}${tail}`)),
        other.api('POST', `/v1/runs/${run.id}/cancel`),
        other.api('GET', `/v1/agents/${run.agent}`),
        other.api('POST', '/v1/runs', { agent: run.agent, input: 'x' }),
        other.decide(approval, { decision: 'approve' }),
      ]);
      expect(answers.map(({ status }) => status)).toEqual(Array(7).fill(404));
      expect([(await other.belay.approvals()).items, (await other.belay.spend()).items]).toEqual([
        [],
        [],
      ]);
      expect((await other.run(await other.agent('echo'), { id: run.id })).output).toBe('go');

      await t.decide(approval, { decision: 'approve' });
      expect(await other.claim({ waitSeconds: 1 })).toEqual([]);
      expect(await other.settle(await t.claimOne(), { result: 'stolen' })).toBe(false);
    });
  });

  describe('agents and runs', () => {
    test('counts versions, and keeps one for an identical definition', async (t) => {
      const save = async (fields) =>
        (await t.api('PUT', '/v1/agents/a', { name: 'a', models: ['echo'], ...fields })).body
          .version;
      expect([await save(), await save({ maxTurns: 10 }), await save({ maxTurns: 2 })]).toEqual([
        1, 1, 2,
      ]);
      expect((await t.api('GET', '/v1/agents/a')).body).toMatchObject({
        version: 2,
        definition: { maxTurns: 2 },
      });
      expect([
        (await t.run('a')).agentVersion,
        (await t.run('a', { agentVersion: 1 })).agentVersion,
      ]).toEqual([2, 1]);
      await expect(t.start('a', { agentVersion: 3 })).rejects.toMatchObject({ code: 'not_found' });
    });

    test('starts one run for an id, however often it is asked', async (t) => {
      const [agent, id] = [await t.agent('echo'), `a:${'b'.repeat(126)}`];
      const post = (input) => t.api('POST', '/v1/runs?wait=60', { id, agent, input });
      const answers = await times(6, (i) => post(i % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 }));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 200, 201]);
      expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
      expect([(await post('other')).status, (await t.belay.get(id)).status]).toEqual([
        409,
        'completed',
      ]);
    });

    test('gives a run an id that begins with its time, as the SDK does', async (t) => {
      const [request, before] = [{ agent: await t.agent('echo'), input: 'go' }, Date.now()];
      const runs = [(await t.api('POST', '/v1/runs', request)).body, await t.start(request.agent)];
      for (const { id } of runs) {
        const time = Number.parseInt(/^run-([\da-f]{11})[\da-f]{21}$/.exec(id)[1], 16);
        expect([time >= before, time <= Date.now()]).toEqual([true, true]);
      }
    });

    test('answers with the unfinished run when the wait is up', async (t) => {
      const run = await t.start(await t.agent(t.model(hangs)));
      const { status, body } = await t.api('GET', `/v1/runs/${run.id}?wait=0.2`);
      expect([status, body]).toMatchObject([
        200,
        { status: 'running', output: null, error: null, waitingFor: [{ kind: 'model' }] },
      ]);
      await t.belay.cancel(run.id);
    });

    test('keeps awkward JSON as it is, from the request to the worker', async (t) => {
      const text = '{"__proto__":{"a":1},"$ref":{"$ne":null},"a.b":{},"\\u0000":"\\ud800"}';
      await t.refundRun(5, {}, { context: JSON.parse(text) });
      expect(JSON.stringify((await t.claimOne()).context)).toBe(text);
    });

    test('changes no digit of a long integer in silence', async (t) => {
      const ORDER = '9007199254740993';
      const model = t.model(({ count }) =>
        count < 3
          ? { calls: [['refund', `{"amount":${count === 1 ? ORDER : 5}}`]] }
          : { text: 'done' },
      );
      const agent = await t.agent(model, { tools: [REFUND] });
      const refused = await t.api(
        'POST',
        '/v1/runs',
        `{"agent":"${agent}","input":{"o":${ORDER}}}`,
      );
      expect(refused.body.detail).toBe('The number at "o" is too large. Send it as a string.');

      const run = await t.start(agent);
      const { id, lease, arguments: args } = await t.claimOne();
      const item = `{"id":"${id}","lease":${JSON.stringify(lease)},"result":{"o":${ORDER}}}`;
      await t.api('POST', '/v1/tool-calls/settle', `{"items":[${item}]}`);
      await t.end(run);
      expect([args, model.requests[2].results]).toEqual([
        { amount: 5 },
        [expect.stringContaining('too large'), `{"o":"${ORDER}"}`],
      ]);
    });

    test("continues a caller's trace", async (t) => {
      const headers = { traceparent: `00-${TRACE_ID}-b7ad6b7169203331-01` };
      const { body: run } = await t.api(
        'POST',
        '/v1/runs?wait=60',
        { agent: await t.agent('echo'), input: 'x' },
        headers,
      );
      const { traceId, spans } = await t.trace(run, (found) => found.length === 4);
      expect([run.traceId, traceId, spans[0].parentSpanId]).toEqual([
        TRACE_ID,
        TRACE_ID,
        'b7ad6b7169203331',
      ]);
    });
  });

  describe('events', () => {
    test('gives a run with its events, once it waits for a person and once it has ended', async (t) => {
      const { run } = await t.refundRun(4000, { policy: [OVER_500] });
      const result = async (query) =>
        (await t.api('GET', `/v1/runs/${run.id}/result?${query}`)).body;
      const waiting = await result('wait=300');
      expect([waiting.run.status, waiting.events.items.at(-1).type]).toEqual([
        'waiting',
        'approval.requested',
      ]);

      t.pay();
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      const [ended, items] = [await t.belay.wait(run), await t.events(run)];
      expect(await result('wait=300')).toEqual({ run: ended, events: { items, next: null } });
      expect((await result('after=4&limit=2')).events).toEqual({
        items: items.slice(4, 6),
        next: '6',
      });
    });

    test('gives the same events as a list, in pages, live and resumed', async (t, stack) => {
      const { run } = await t.refundRun(
        4000,
        { policy: [OVER_500] },
        { input: 'two\n\ndata: lines' },
      );
      const follow = (extra) =>
        fetch(`${stack.url}/v1/runs/${run.id}/events`, {
          headers: { authorization: `Bearer ${t.key}`, accept: 'text/event-stream', ...extra },
        });
      const live = await follow();
      t.pay();
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      const streamed = parseFrames(await live.text());

      const listed = await t.events(run);
      expect(listed.map(({ seq, type }) => `${seq} ${type}`)).toEqual([
        '1 run.started',
        '2 model.requested',
        '3 model.answered',
        '4 approval.requested',
        '5 approval.closed',
        '6 tool.requested',
        '7 tool.finished',
        '8 model.requested',
        '9 model.answered',
        '10 run.completed',
      ]);
      expect(streamed).toEqual(listed);
      for (const after of [0, 1, 2, 5, 6, 7, 10]) {
        expect(parseFrames(await (await follow({ 'last-event-id': `${after}` })).text())).toEqual(
          listed.slice(after),
        );
        const page = {
          items: listed.slice(after, after + 3),
          next: after < 7 ? `${after + 3}` : null,
        };
        expect(await t.belay.events(run.id, { after: `${after}`, limit: 3 })).toEqual(page);
      }
    });
  });

  describe('bad requests', () => {
    test('names the field and the fix of a bad agent', async (t) => {
      const cases = [
        [{ maxTurn: 3 }, 'maxTurn', /Did you mean "maxTurns"/],
        [{ name: 'b' }, 'name', /The path says "a"/],
        [{ models: ['ecko'] }, 'models[0]', /Did you mean "echo"/],
        [{ tools: [{ name: 't' }, { name: 't' }] }, 'tools[1].name', /Rename/],
        [
          { tools: [{ name: 't', inputSchema: { type: 'string' } }] },
          'tools[0].inputSchema.type',
          /Use "object"/,
        ],
        [
          { policy: [{ tool: '*', when: 'args.amount >', action: 'deny' }] },
          'policy[0].when',
          /CEL/,
        ],
        [
          { output: { schema: { required: 'id' } } },
          'output.schema.required',
          /not valid JSON Schema/,
        ],
        [{ delegates: ['other'] }, 'delegates[0]', /Save it first/],
      ];
      for (const [fields, path, message] of cases) {
        const { status, body } = await t.api('PUT', '/v1/agents/a', {
          name: 'a',
          models: ['echo'],
          ...fields,
        });
        expect([status, body.errors]).toEqual([
          422,
          [{ path, message: expect.stringMatching(message) }],
        ]);
      }
    });

    test('answers each kind of fault with a problem document', async (t) => {
      const deep = `{"agent":"a","input":${'['.repeat(100_000)}`;
      const cases = [
        [400, 'malformed_request', 'POST', '/v1/runs', '{'],
        [400, 'malformed_request', 'POST', '/v1/runs', ''],
        [400, 'malformed_request', 'GET', '/v1/runs/%E0%A4%A'],
        [404, 'not_found', 'POST', '/v1/runs', { agent: 'nobody', input: 'x' }],
        [404, 'not_found', 'GET', '/v1/runs/%00'],
        [404, 'not_found', 'GET', '/v1/nothing'],
        [413, 'too_large', 'POST', '/v1/runs', { agent: 'a', input: 'x'.repeat(9 * 2 ** 20) }],
        [422, 'validation_failed', 'POST', '/v1/runs', deep],
        [422, 'validation_failed', 'POST', '/v1/runs', { agent: { $ne: null }, input: 'x' }],
        [422, 'validation_failed', 'POST', '/v1/runs?wait=301', { agent: 'a', input: 'x' }],
        [422, 'validation_failed', 'GET', '/v1/approvals?state=pending'],
        [422, 'validation_failed', 'GET', '/v1/spend?from=yesterday'],
        [422, 'validation_failed', 'GET', '/v1/runs/a/trace?format=xml'],
      ];
      for (const [status, code, ...call] of cases) {
        const { type, body } = await t.api(...call);
        expect([call[1], type, body]).toMatchObject([
          call[1],
          expect.stringContaining('problem+json'),
          { status, code },
        ]);
      }
    });
  });
}
