import { defineWorkflow, verifyRequest } from '@belay/sdk';
import { Webhook } from 'standardwebhooks';
import { API_KEY, SIGNING_SECRET } from '../support/http-api.ts';
import { callsThenDone, hangs } from '../support/provider.ts';
import { OVER_500, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const REFUND = ['store.refund', { amount: 5 }];
const TRANSFER = ['store.transfer', { amount: 5 }];
const ORDER = ['store.getOrder', { id: 'A' }];
const LATER = { status: 202, headers: { 'belay-later': '3600' } };

/** Gives each answer once, and the last from then on. */
const inTurn =
  (...answers) =>
  () =>
    answers.length > 1 ? answers.shift() : answers[0];

/** A run for `user`, whose model makes the calls in one turn. */
export async function calling(t, user, calls, { context, ...definition } = {}) {
  const model = t.model(callsThenDone(...calls));
  const policy = [{ ...OVER_500, tool: '*.refund' }];
  const agent = await t.agent(model, { http: ['store', 'wallet', 'gone'], policy, ...definition });
  const run = await t.start(agent, { user: user?.name, context });
  const told = async () => (await t.end(run), model.requests.at(-1).results);
  return { run, model, told };
}

export function httpTools(test) {
  describe('an HTTP tool', () => {
    test('is called through the gate, signed, for its user, and by no worker', async (t, stack) => {
      const user = stack.http.user(undefined, `Zoë 100%\r\nx-admin: ${t.id}`);
      const calls = [
        ['store.refund', { amount: 900 }],
        ['store.refund', { amount: 1, to: 'me' }],
        ['store.dropOrder', { id: 'A' }],
      ];
      const context = { locale: 'português', card: 'private' };
      const { run, told } = await calling(t, user, calls, { context });
      const [approval] = await t.pending(run);
      const claimed = t.claim({ tools: [approval.tool, 'http/store'], waitSeconds: 1 });
      expect(user.requests).toEqual([]);
      await t.decide(approval, { decision: 'modify', arguments: { amount: 400 } });
      expect((await told()).join()).toMatch(/"paid".*invalid_arguments.*unknown_tool/s);

      const { traceId } = run;
      expect(user.requests).toMatchObject([
        {
          ...{ method: 'POST', url: '/v2/refunds', body: '{"amount":400}' },
          headers: {
            authorization: `Bearer ${API_KEY}`,
            traceparent: expect.stringContaining(traceId),
          },
          call: { idempotencyKey: approval.callId, user: user.name },
        },
      ]);
      const [sent] = user.requests;
      expect([sent.call.context, await claimed]).toEqual([{ locale: 'português' }, []]);
      expect(new Webhook(SIGNING_SECRET).verify(sent.body, sent.headers)).toEqual({ amount: 400 });
      const withHeader = (name) => ({ headers: { ...sent.headers, [name]: '{}' } });
      const changes = [
        ...[
          { method: 'PUT' },
          { url: '/v2/transfers' },
          { url: `${sent.url}?all` },
          { body: '{}' },
        ],
        ...['belay-user', 'belay-context', 'belay-call-token', 'idempotency-key'].map(withHeader),
      ];
      for (const change of changes)
        await expect(verifyRequest({ ...sent, ...change }, SIGNING_SECRET)).rejects.toMatchObject({
          code: 'unauthenticated',
        });
    });

    test('keeps each argument in its place, and follows no redirect', async (t, stack) => {
      const user = stack.http.user(({ url }) =>
        url.endsWith('moved')
          ? { status: 307, headers: { location: '/v2/orders/B' } }
          : { body: url },
      );
      const ids = ['a b?c=#d%', '..', 'A/../../refunds', 'moved'];
      const { told } = await calling(
        t,
        user,
        ids.map((id) => [ORDER[0], { id }]),
      );
      expect((await told()).join('\n')).toMatch(
        /^\/v2\/orders\/a%20b%3Fc%3D%23d%25\n.*Nothing was sent.*\n.*cannot hold a slash.*\n.*HTTP 307: Belay follows no redirect/,
      );
      expect(user.requests).toHaveLength(2);
    });

    test('asks a person when its request got no answer, and is not sent again', async (t, stack) => {
      const user = stack.http.user(() => 'drop');
      const { run, told } = await calling(t, user, [REFUND]);
      const [approval] = await t.pending(run);
      await t.decide(approval, { decision: 'succeeded', result: 'It was paid.' });
      expect([approval.kind, await told(), user.requests.length]).toEqual([
        'outcome_unknown',
        ['It was paid.'],
        1,
      ]);
    });

    for (const [when, call, first] of [
      ['it only reads', ORDER, 'drop'],
      ['it is idempotent', TRANSFER, { status: 502 }],
      ['the API is busy', REFUND, { status: 429 }],
    ])
      test(`is sent again under its key when ${when}`, async (t, stack) => {
        const user = stack.http.user(inTurn(first, { body: 'again' }));
        expect(await (await calling(t, user, [call])).told()).toEqual(['again']);
        const [one, ...others] = user.requests.map((sent) => sent.call);
        expect(others).toEqual([one]);
      });

    test('fails plainly when it is refused or never left, and hides its key', async (t, stack) => {
      const user = stack.http.user(({ method, headers }) =>
        method === 'GET'
          ? { body: 'x'.repeat(20_000) }
          : { status: 422, body: `No, ${headers.authorization}` },
      );
      const { told } = await calling(t, user, [REFUND, ['gone.refund', { amount: 5 }], ORDER]);
      expect((await told()).join('\n')).toMatch(
        /HTTP 422: No, Bearer \[secret\].*\n.*could not be reached \(ECONNREFUSED\).*\n.*over maxAnswerBytes/,
      );
    });

    test('finishes later, by the token in its request', async (t, stack) => {
      const user = stack.http.user(() => LATER);
      const { run, told } = await calling(t, user, [REFUND]);
      await t.waitFor(run, 'later');
      expect((await t.belay.get(run.id)).status).toBe('waiting');
      await t.belay.finishCall(user.requests[0].call.token, { result: 'paid at last' });
      expect(await told()).toEqual(['paid at last']);
    });

    test('is a step of a workflow of either kind', async (t, stack) => {
      const user = stack.http.user(({ body }) => ({ body: { receipt: JSON.parse(body).amount } }));
      const workflows = [
        defineWorkflow({ name: 'steps', http: ['store'] }, (flow, amount) =>
          flow.tool(REFUND[0], { amount }),
        ),
        defineWorkflow({ name: 'body', http: ['store'] }, async (flow, amount) =>
          flow.tool(REFUND[0], { amount }),
        ),
      ];
      const runs = await Promise.all(
        workflows.map((one, i) => t.belay.run(one, i, { user: user.name })),
      );
      await t.belay.close();
      expect(runs.map(({ output }) => output)).toEqual([{ receipt: 0 }, { receipt: 1 }]);
    });

    test('is listed, and a slip in its name is refused', async (t, stack) => {
      const faultOf = async (definition) => {
        const [{ path, message }] = await t.faultsOf({ models: ['echo'], ...definition });
        return `${path}: ${message}`;
      };
      const policy = [{ tool: 'store.refnud', action: 'deny' }];
      expect(await faultOf({ http: ['stor'] })).toMatch(/^http\[0\]: .*"store"/);
      expect(await faultOf({ http: ['foreign'] })).toMatch(
        /gives this tenant no entry of httpTools/,
      );
      expect(await faultOf({ mcp: ['store'] })).toMatch(/^mcp\[0\]: .*no MCP server/);
      expect(await faultOf({ http: ['store'], policy })).toMatch(
        /^policy\[0\].tool: .*"store.refund"/,
      );
      const { items } = (await request(stack.url, t.key, 'GET', '/v1/mcp-servers')).body;
      const names = items.flatMap(({ isHttp, tools }) =>
        isHttp ? tools.map(({ name }) => name) : [],
      );
      expect(names.join(' ')).toBe(
        'store.getOrder store.refund store.transfer wallet.refund gone.refund',
      );
    });
  });
}

export function killedHttpTools(test) {
  test.alone('a kill in HTTP calls repeats only the idempotent one', async (t, stack) => {
    const user = stack.http.user(hangs);
    const { run, told } = await calling(t, user, [REFUND, TRANSFER]);
    await until(() => user.requests.length === 2);
    user.answer = () => ({ body: 'sent' });
    await stack.crash();
    await t.decide((await t.pending(run))[0], { decision: 'succeeded', result: 'paid' });
    expect(await told()).toEqual(['paid', 'sent']);
    const keys = user.requests.map(({ call }) => call.idempotencyKey);
    expect([keys.length, new Set(keys).size]).toEqual([3, 2]);
  });

  test.alone('an HTTP tool that finishes later outlasts a kill', async (t, stack) => {
    const user = stack.http.user(() => LATER);
    const { run, told } = await calling(t, user, [REFUND]);
    await t.waitFor(run, 'later');
    await stack.crash();
    await t.belay.finishCall(user.requests[0].call.token, { result: 'paid' });
    expect([await told(), user.requests.length]).toEqual([['paid'], 1]);
  });
}
