import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { says } from '../support/provider.ts';
import { OVER_500 } from '../support/tenant.ts';

export async function connect(stack, key, { query = '', ...options } = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${stack.url}/v1/mcp${query}`), {
      requestInit: { headers: { authorization: `Bearer ${key}` } },
    }),
  );
  return Object.assign(client, { errors });
}

export function mcpClients(test) {
  describe("MCP's own client", () => {
    for (const mode of ['legacy', 'auto']) {
      test(`lists and runs the agents of its key, in the mode ${mode}`, async (t, stack) => {
        const model = t.model(says('{"team": "billing"}'));
        const input = { schema: { type: 'object', required: ['subject'] } };
        const output = { schema: { type: 'object' } };
        await t.agent(model, { name: 'triage', description: 'Routes.', input, output });
        await t.agent(model, { name: 'other' });
        const { key } = await t.person('desk', ['caller'], { agents: ['triage'] });
        const client = await connect(stack, key, { versionNegotiation: { mode } });
        expect((await client.listTools()).tools).toMatchObject([
          {
            name: 'triage',
            description: 'Routes.',
            inputSchema: { properties: { input: input.schema } },
          },
          { name: '_belay_result' },
        ]);

        const call = (name, args, _meta) => client.callTool({ name, arguments: args, _meta });
        const meta = { 'belay/idempotencyKey': 'once', 'belay/user': 'ana' };
        const first = await call('triage', { input: { subject: 'Hi' } }, meta);
        expect(first).toMatchObject({
          structuredContent: { team: 'billing' },
          _meta: { 'belay/costUsd': '0.02' },
        });
        expect(await call('triage', { input: { subject: 'Hi' } }, meta)).toEqual(first);
        const { user } = await t.belay.get(first._meta['belay/runId']);
        expect([user, model.requests.length]).toEqual(['ana', 1]);

        const refused = [
          call('triage', { input: {} }),
          call('triage'),
          call('other', { input: '' }),
        ];
        expect(
          (await Promise.all(refused)).map((one) => one.isError && one.content[0].text),
        ).toEqual(
          ['input_rejected', 'input: ', 'other'].map((part) => expect.stringContaining(part)),
        );
        expect(client.errors).toEqual([]);
        await client.close();
      });
    }

    test('is told how to come back for a run that waits', async (t, stack) => {
      const paid = t.pay();
      const { run } = await t.refundRun(900, { name: 'refunder', policy: [OVER_500] });
      await t.belay.cancel(run);
      const client = await connect(stack, t.key, { query: '?wait=0' });
      const { content, _meta } = await client.callTool({
        name: 'refunder',
        arguments: { input: 'go' },
      });
      const runId = _meta['belay/runId'];
      expect(content[0].text).toContain(`Call _belay_result with the runId "${runId}"`);
      await t.decide((await t.pending({ id: runId }))[0], { decision: 'approve' });
      const patient = await connect(stack, t.key);
      const result = await patient.callTool({ name: '_belay_result', arguments: { runId } });
      expect([result.content[0].text, paid]).toEqual(['done', [900]]);
      await Promise.all([client.close(), patient.close()]);
      await expect(connect(stack, 'wrong')).rejects.toThrow();
    });
  });
}
