import { atTheDesk, CONFIRM, customer, linesOf } from '../support/chat.ts';
import { FORMATS } from '../support/model-kinds.ts';
import { hangs, inTurn, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

export function chatThreads(test) {
  describe("a chat's thread", () => {
    test('goes on while staff decide, and then tells the outcome', async (t, stack) => {
      const { chat, paid, prompt } = await atTheDesk(t, stack, {
        policy: [OVER_500],
        thread: { whenBusy: 'interrupt' },
      });
      await chat.say('Refund 4000.');
      const refund = chat.run();
      await chat.say('How long?');
      expect(prompt().join('\n')).toMatch(
        /tool: {"status":"pending".*\nassistant: .*\nuser: How long\?$/,
      );
      await chat.say('I said 4000.');
      expect(await t.pending(refund)).toHaveLength(1);
      await chat.regenerate({ messageId: chat.messages[1].id });
      expect(chat.error.message).toContain('still pending');

      await t.decide((await t.pending(refund))[0], { decision: 'approve' });
      await t.end(refund);
      expect(linesOf(await chat.stored())).toEqual([
        'user: Refund 4000.',
        'assistant: refund:output-available',
        'user: How long?',
        'assistant: You said How long?',
        'user: I said 4000.',
        'assistant: refund:output-error | already_done',
        'assistant: Done.',
      ]);
      const reloaded = await chat.reload();
      await reloaded.say('Thanks.');
      expect([prompt().slice(-3), paid]).toEqual([
        ['tool: paid', 'assistant: Done.', 'user: Thanks.'],
        [4000],
      ]);
      // Six answers, each of 20 tokens at a tenth of a cent.
      expect((await t.belay.thread(chat.id)).usage.costUsd).toBe('0.12');
    });

    for (const format of FORMATS)
      test(`has a history that ${format} takes, after a run has stepped aside twice`, async (t, stack) => {
        const large = (amount) => ['refund', { amount }];
        const model = t.model(
          inTurn(
            [large(5), large(900)],
            'Soon.',
            [large(901)],
            'Soon again.',
            'Both paid.',
            'Welcome.',
          ),
          format,
        );
        const agent = await t.agent(model, { tools: [REFUND], policy: [OVER_500], pii: true });
        const chat = (await customer(t, stack, agent)).open();
        const paid = t.pay();
        await chat.say('I am ana@example.com.');
        const refund = chat.run();
        for (const amount of [900, 901]) {
          const [approval] = await until(async () => {
            const pending = await t.pending(refund);
            return pending[0].arguments.amount === amount && pending;
          });
          await chat.say('Well?');
          await t.decide(approval, { decision: 'approve' });
        }
        expect((await t.end(refund)).output).toBe('Both paid.');
        await chat.say('Thanks.');
        expect([chat.lines().at(-1), paid, (await chat.stored()).length]).toEqual([
          'assistant: Welcome.',
          [5, 900, 901],
          10,
        ]);
        expect(JSON.stringify(model.requests)).not.toContain('ana@example.com');
      });

    test('regenerates an answer and edits a message, and neither repeats an effect', async (t, stack) => {
      const { chat, paid, prompt } = await atTheDesk(t, stack);
      await chat.say('Hello.');
      await chat.say('Refund 40.');
      await chat.regenerate();
      await chat.regenerate();
      const greeting = ['user: Hello.', 'assistant: You said Hello.'];
      const once = [...greeting, 'user: Refund 40.', 'assistant: refund:output-available | Done.'];
      expect([chat.lines(), linesOf(await chat.stored()), paid]).toEqual([once, once, [40]]);

      await chat.say('Bye.');
      await chat.say('Refund 41.', { messageId: chat.messages[2].id });
      expect([linesOf(await chat.stored()), paid]).toEqual([
        [...greeting, 'user: Refund 41.', 'assistant: refund:approval-requested'],
        [40],
      ]);
      expect(prompt()).toEqual([
        ...greeting,
        expect.stringMatching(/still stand: refund\.\)\n\nRefund 41\.$/),
      ]);

      await chat.say('Hi.', { messageId: chat.messages[0].id });
      await chat.say('Again.');
      expect(linesOf(await chat.stored())).toEqual([
        'user: Hi.',
        'assistant: You said Hi.',
        'user: Again.',
        'assistant: You said Again.',
      ]);
      expect([prompt().join().includes('Hello'), paid]).toEqual([false, [40]]);
    });

    test('is answered anew after a failure', async (t, stack) => {
      const model = t.model(inTurn({ status: 400 }, 'Better.'));
      const chat = (await customer(t, stack, await t.agent(model))).open();
      await chat.say('Hello.');
      expect(chat.status).toBe('error');
      await chat.regenerate();
      expect(linesOf(await chat.stored())).toEqual(['user: Hello.', 'assistant: Better.']);
    });

    test('is interrupted by a new message, which sees the old one', async (t) => {
      const model = t.model(({ count }) => (count === 1 ? hangs() : { text: 'Both.' }));
      const agent = await t.agent(model, { thread: { whenBusy: 'interrupt' } });
      const first = await t.start(agent, { input: 'First.', threadId: 'one' });
      await until(() => model.requests.length > 0);
      const second = await t.run(agent, { input: 'Second.', threadId: 'one' });
      expect([(await t.end(first)).status, second.output]).toEqual(['cancelled', 'Both.']);
      const said = model.requests[1].messages.filter(({ role }) => role === 'user');
      expect(said.map(({ content }) => content)).toEqual(['First.', 'Second.']);
    });

    test('takes a history from elsewhere once, masked, and calls no model for it', async (t, stack) => {
      const { chat, agent, model, prompt } = await atTheDesk(t, stack, { pii: true });
      const messages = [
        { role: 'user', text: 'I am ana@example.com.' },
        { role: 'assistant', text: 'Noted.' },
      ];
      for (let i = 0; i < 2; i++)
        expect(
          (await t.belay.importMessages(chat.id, { agent, user: 'ana', messages })).status,
        ).toBe('completed');
      expect([linesOf(await chat.stored()), model.requests]).toEqual([
        ['user: I am ana@example.com.', 'assistant: Noted.'],
        [],
      ]);
      await chat.say('Hello.');
      expect(prompt()).toEqual([
        expect.stringMatching(/^user: I am \[/),
        'assistant: Noted.',
        'user: Hello.',
      ]);
      const { body } = await t.api('POST', '/v1/threads/other/messages', {
        agent,
        messages: messages.slice(1),
      });
      expect(body.errors).toMatchObject([{ path: 'messages' }]);
    });

    test("is in its user's list, and is read in pages from its end", async (t, stack) => {
      const agent = await t.agent(t.model(says('Yes.')));
      const [ana, ben] = [
        await customer(t, stack, agent),
        await customer(t, stack, agent, { user: 'ben' }),
      ];
      const [long, short, other] = [ana.open(), ana.open(), ben.open()];
      await other.say('Of Ben.');
      await long.say('1');
      await short.say('Short.');
      for (const text of '2345') await long.say(text);
      expect(
        (await ana.api('GET', '/v1/threads')).body.items.map(({ id, title }) => [id, title]),
      ).toEqual([
        [long.id, '1'],
        [short.id, 'Short.'],
      ]);
      expect([
        (await t.belay.threads({ user: 'ben' })).items.length,
        (await t.belay.threads()).items.length,
      ]).toEqual([1, 3]);

      const pages = [];
      for (let after; after !== null;) {
        const { items, next } = await t.belay.messages(long.id, { after, limit: 2 });
        pages.push(
          items.flatMap(({ role, parts }) => (role === 'user' ? parts[0].text : [])).join(''),
        );
        after = next;
      }
      expect(pages).toEqual(['45', '23', '1']);
      const stolen = await ana.api(
        'GET',
        `/v1/threads/${long.id}/messages?after=${other.run().id}/0`,
      );
      expect(stolen.body).toEqual({ items: [], next: null });
    });

    test('is erased with its user, with every chapter of a run that stepped aside', async (t, stack) => {
      const { chat, ana } = await atTheDesk(t, stack, {
        policy: [OVER_500, { ...CONFIRM, when: 'false' }],
      });
      await chat.say('Refund 4000.');
      const refund = chat.run();
      await chat.say('Well?');
      await t.decide((await t.pending(refund))[0], { decision: 'approve' });
      await t.end(refund);
      await t.belay.erase({ user: 'ana' });
      await until(async () => (await t.belay.erasure(refund.id)).status === 'erased');
      expect([await chat.stored(), (await ana.api('GET', '/v1/threads')).body.items]).toEqual([
        [],
        [],
      ]);
    });
  });
}
