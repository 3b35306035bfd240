import { calling } from './http-tools.ts';

const echo = ({ headers }) => ({ body: { [headers.authorization]: [headers.authorization] } });

/** The user's token changes while their refund waits for its approval. */
async function approvedLate(t, stack, tool, meanwhile) {
  const user = stack.http.user(echo);
  const more = { mcp: ['desk'], context: { locale: 'pt' } };
  const { run, told } = await calling(t, user, [[tool, { amount: 900 }]], more);
  const [approval] = await t.pending(run);
  await meanwhile?.();
  expect(user.asked).toEqual([]);
  user.token += '-renewed';
  await t.decide(approval, { decision: 'approve' });
  const results = await told();
  expect(user.requests.map(({ headers }) => headers.authorization)).toEqual([
    `Bearer ${user.token}`,
  ]);
  return { user, run, results };
}

export function userCredentials(test) {
  describe("an end user's token", () => {
    for (const tool of ['wallet.refund', 'desk.refund'])
      test(`is asked for when ${tool} goes out, and is kept nowhere`, async (t, stack) => {
        const { user, run, results } = await approvedLate(t, stack, tool);
        const { agent, id: runId } = run;
        const [server] = tool.split('.');
        expect(user.asked).toEqual([{ tenant: t.id, user: user.name, server, tool, agent, runId }]);
        expect(results.join()).toContain('Bearer [secret]');
        const kept = await Promise.all([
          t.events(run),
          t.api('GET', `/v1/runs/${runId}/export`).then(({ body }) => body),
          t.audit((items) => items.some(({ type }) => type === 'tool.finished')),
          t.trace(run, (spans) => spans.some(({ name }) => name === `execute_tool ${tool}`)),
        ]);
        for (const record of kept.map((one) => JSON.stringify(one))) {
          expect(record).toContain(tool);
          expect(record).not.toContain(user.token.slice(4));
        }
      });

    test('has an MCP session of its own, whose call names the user and the context', async (t, stack) => {
      const calls = await Promise.all([1, 2].map(() => approvedLate(t, stack, 'desk.refund')));
      const sent = calls.map(({ user }) => user.requests[0]);
      expect(new Set(sent.map(({ headers }) => headers['mcp-session-id'])).size).toBe(2);
      expect(sent[0]._meta).toMatchObject({
        'belay/user': calls[0].user.name,
        'belay/context': { locale: 'pt' },
      });
    });

    test("is never replaced by the operator's", async (t, stack) => {
      const user = Object.assign(stack.http.user(), { token: undefined });
      const calls = ['wallet.refund', 'desk.refund'].map((tool) => [tool, { amount: 5 }]);
      const toldTo = async (one) =>
        (await (await calling(t, one, calls, { mcp: ['desk'] })).told()).join();
      expect(await toldTo(user)).toMatch(/(has not connected their account.*){2}/);
      expect(await toldTo(undefined)).toMatch(/(this run has none.*){2}/);
      expect(user.requests).toEqual([]);
    });
  });

  describe("OAuth's client credentials", () => {
    test('get an MCP server a token, and another when that is refused', async (t, stack) => {
      const { valid, issued } = stack.http.oauth;
      const pay = async () =>
        (
          await calling(t, undefined, [['machine.refund', { amount: 5 }]], { mcp: ['machine'] })
        ).told();
      expect(await pay()).toEqual(['paid with Bearer [secret]']);
      valid.clear();
      expect(await pay()).toEqual(['paid with Bearer [secret]']);
      expect(Object.fromEntries(new URLSearchParams(issued.at(-1)))).toMatchObject({
        grant_type: 'client_credentials',
        scope: 'pay',
      });
    });
  });
}

export function killedUserCredentials(test) {
  for (const tool of ['wallet.refund', 'desk.refund'])
    test.alone(
      `a user's token is asked for after a kill, when ${tool} is approved`,
      async (t, stack) => {
        const { user } = await approvedLate(t, stack, tool, stack.crash);
        expect(user.asked).toHaveLength(1);
      },
    );
}
