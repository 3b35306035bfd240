import { randomUUID } from 'node:crypto';
import { HttpAgent } from '@ag-ui/client';
import { tool } from '@belay/sdk';
import { z } from 'zod';
import { clerk, CONFIRM, customer } from '../support/chat.ts';
import { png } from '../support/files.ts';
import { BREAK, inTurn, says, speech } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const linesOf = (messages) =>
  messages.map(({ role, content, toolCalls: [call] = [] }) => {
    const text = call ? call.function.name + call.function.arguments : content;
    return `${role}: ${typeof text === 'string' ? text : JSON.stringify(text.progress ?? text.state)}`;
  });

async function clientOf(t, stack, models, definition) {
  const agent = await t.agent(models, definition);
  const { token, api } = await customer(t, stack, agent);
  const threadId = randomUUID();
  const stored = async () =>
    (await api('GET', `/v1/threads/${threadId}/messages?format=ag-ui`)).body.items;
  function open(initialMessages) {
    const headers = { authorization: `Bearer ${token}` };
    const client = new HttpAgent({
      url: `${stack.url}/v1/ag-ui/${agent}`,
      headers,
      threadId,
      initialMessages,
    });
    return Object.assign(client, {
      stored,
      lines: () => linesOf(client.messages),
      reload: async () => open(await stored()),
      say(content, subscriber) {
        client.addMessage({ id: randomUUID(), role: 'user', content });
        return client.runAgent({}, subscriber);
      },
      resolve: (payload) =>
        client.runAgent({
          resume: client.pendingInterrupts.map(({ id }) => ({
            interruptId: id,
            status: 'resolved',
            payload,
          })),
        }),
    });
  }
  return open();
}

export function agUi(test) {
  describe("AG-UI's own client", () => {
    test('confirms through an interrupt, and reads the outcome of staff later', async (t, stack) => {
      const client = await clientOf(t, stack, t.model(clerk), {
        tools: [REFUND],
        policy: [CONFIRM, OVER_500],
        show: { results: ['*'] },
      });
      const paid = t.pay();
      await client.say('Refund 40.');
      expect([client.pendingInterrupts, paid]).toMatchObject([[{ reason: 'tool_call' }], []]);
      await client.resolve({ approved: true });
      const first = [
        'user: Refund 40.',
        'assistant: refund{"amount":40}',
        'tool: paid',
        'assistant: Done.',
      ];
      expect([client.lines(), linesOf(await client.stored()), paid]).toEqual([first, first, [40]]);

      await client.say('Refund 4000.');
      await client.resolve({ approved: true });
      expect(client.lines().at(-1)).toBe('activity: "waiting"');
      const [approval] = await until(
        async () =>
          (await t.belay.approvals()).items.length > 0 && (await t.belay.approvals()).items,
      );
      await t.decide(approval, { decision: 'approve' });
      await t.end({ id: approval.runId });
      await client.runAgent();
      expect([client.lines().at(-1), paid]).toEqual(['assistant: Done.', [40, 4000]]);

      await client.say('Refund 7.');
      await client.resolve({ approved: false });
      expect([client.lines().at(-1), paid]).toEqual(['assistant: rejected', [40, 4000]]);
    });

    test('has no doubled text after a failover, or a reload in mid-stream', async (t, stack) => {
      const [breaks, rest] = [Promise.withResolvers(), Promise.withResolvers()];
      const first = t.model(() => ({ pieces: speech('Half an', breaks.promise, BREAK.reset) }));
      const second = t.model(() => ({ pieces: speech('One, ', rest.promise, 'two.') }));
      const client = await clientOf(t, stack, [first, second]);
      const sent = client.say('Count.');
      await until(() => client.lines()[1] === 'assistant: Half an');
      breaks.resolve();
      await until(() => client.lines()[1] === 'assistant: One, ');
      const reloaded = await client.reload();
      const resumed = reloaded.runAgent();
      await until(() => reloaded.lines()[1] === 'assistant: One, ');
      rest.resolve();
      await Promise.all([sent, resumed]);
      const whole = ['user: Count.', 'assistant: One, two.'];
      expect([client.lines(), reloaded.lines(), second.requests.length]).toEqual([whole, whole, 1]);
    });

    test('gets reasoning, progress and a question, and sends an attachment', async (t, stack) => {
      const goesOn = Promise.withResolvers();
      const look = tool({
        name: 'look',
        input: z.object({}),
        run: (_args, { progress }) => (progress('Half way'), goesOn.promise),
      });
      t.serve([look]);
      const model = t.model(
        inTurn(
          { thinking: 'Hm.', calls: [['look', {}]] },
          [['belay_ask_user', { question: 'Which?' }]],
          'That one.',
        ),
        'anthropic',
      );
      const client = await clientOf(t, stack, model, {
        tools: [look],
        waits: { ask: true },
        show: { reasoning: true },
      });
      const source = { type: 'data', mimeType: 'image/png', value: png(1).toString('base64') };
      const sent = client.say([
        { type: 'image', source },
        { type: 'text', text: 'See.' },
      ]);
      await until(() => client.lines().includes('activity: "Half way"'));
      goesOn.resolve();
      await sent;
      expect(client.pendingInterrupts).toMatchObject([
        { reason: 'input_required', message: 'Which?' },
      ]);
      await client.resolve('The dot.');
      expect(client.lines()).toEqual(
        expect.arrayContaining([
          'reasoning: Hm.',
          'tool: null',
          'assistant: Which?',
          'assistant: That one.',
        ]),
      );
      expect([
        (await client.stored())[0].content[0].source,
        model.requests[2].results.at(-1),
      ]).toEqual([source, 'The dot.']);
    });

    test('regenerates by sending a message again, and gets an error that a customer may read', async (t, stack) => {
      const client = await clientOf(
        t,
        stack,
        t.model(inTurn('First.', 'Second.', { status: 400 })),
      );
      await client.say('Hello.');
      client.setMessages(client.messages.slice(0, 1));
      await client.runAgent();
      expect(linesOf(await client.stored())).toEqual(['user: Hello.', 'assistant: Second.']);
      const errors = [];
      await client.say('More.', {
        onRunErrorEvent: ({ event }) => void errors.push(event.message),
      });
      expect(errors).toEqual(['Something went wrong. Try again.']);
    });

    test('may speak for a user with a key', async (t, stack) => {
      const url = `${stack.url}/v1/ag-ui/${await t.agent(t.model(says('Hi.')))}`;
      const headers = { authorization: `Bearer ${t.key}`, 'belay-user': 'ana' };
      const initialMessages = [{ id: 'm', role: 'user', content: 'Hello.' }];
      await new HttpAgent({ url, headers, threadId: 'own', initialMessages }).runAgent();
      expect((await t.belay.threads({ user: 'ana' })).items).toMatchObject([{ id: 'own' }]);
    });
  });
}
