import { atTheDesk, clerk, CONFIRM, customer, linesOf } from '../support/chat.ts';
import { inTurn } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

export function chatConfirmations(test) {
  describe('a confirmation', () => {
    test("shows the arguments, is the user's alone to give, and is recorded under that name", async (t, stack) => {
      const { chat, agent, paid } = await atTheDesk(t, stack, { policy: [CONFIRM] });
      await chat.say('Refund 40.');
      expect(chat.calls()).toMatchObject([{ state: 'approval-requested', input: { amount: 40 } }]);
      const { questionId } = await t.waitFor(chat.run(), 'confirmation');
      const yes = ['POST', `/v1/runs/${chat.run().id}/answers`, { questionId, answer: true }];
      const [namesake, ben] = [
        await t.person('ana', ['admin']),
        await customer(t, stack, agent, { user: 'ben' }),
      ];
      expect([(await namesake.api(...yes)).status, (await ben.api(...yes)).status]).toEqual([
        403, 404,
      ]);
      expect([(await t.belay.approvals()).items, paid]).toEqual([[], []]);

      const reloaded = await chat.reload();
      await reloaded.confirm();
      // The first page still shows the buttons, and learns what happened.
      await chat.confirm(false);
      const whole = ['user: Refund 40.', 'assistant: refund:output-available | Done.'];
      expect([reloaded.lines(), chat.lines(), paid]).toEqual([whole, whole, [40]]);
      const isIt = ({ type }) => type === 'confirmation.answered';
      expect((await t.audit((all) => all.some(isIt))).filter(isIt)).toMatchObject([
        {
          actor: { name: 'ana', via: 'user' },
          data: { arguments: { amount: 40 }, isConfirmed: true },
        },
      ]);
    });

    test('that is declined runs nothing', async (t, stack) => {
      const { chat, paid } = await atTheDesk(t, stack, { policy: [CONFIRM] });
      await chat.say('Refund 40.');
      await chat.confirm(false);
      expect([chat.lines()[1], paid]).toEqual(['assistant: refund:output-denied | rejected', []]);
    });

    test('that nobody gives expires', async (t, stack) => {
      const { chat, paid } = await atTheDesk(t, stack, {
        policy: [{ ...CONFIRM, expiresInSeconds: 1 }],
      });
      await chat.say('Refund 40.');
      expect([(await t.end(chat.run())).output, paid]).toEqual(['approval_expired', []]);
    });

    test('is taken back by a message about something else', async (t, stack) => {
      const { chat, paid } = await atTheDesk(t, stack, {
        policy: [CONFIRM],
        thread: { whenBusy: 'refuse' },
      });
      await chat.say('Refund 40.');
      const first = chat.run();
      await chat.say('Never mind.');
      expect([(await t.end(first)).status, chat.lines()[3], paid]).toEqual([
        'cancelled',
        'assistant: You said Never mind.',
        [],
      ]);
    });

    test('comes before staff, does not stand for them, and is asked again for their edit', async (t, stack) => {
      const { chat, paid } = await atTheDesk(t, stack, { policy: [OVER_500, CONFIRM] });
      await chat.say('Refund 4000.');
      expect((await t.belay.approvals()).items).toEqual([]);
      await chat.confirm();
      expect([chat.lines()[1], paid]).toEqual(['assistant: refund:waiting', []]);
      const changed = chat.stored('&wait=60');
      await t.decide((await t.pending(chat.run()))[0], {
        decision: 'modify',
        arguments: { amount: 900 },
      });
      await t.waitFor(chat.run(), 'confirmation');
      const reloaded = await chat.reload();
      expect([reloaded.calls(), paid]).toMatchObject([
        [{ state: 'approval-requested', input: { amount: 900 } }],
        [],
      ]);
      await reloaded.confirm();
      expect([reloaded.lines()[1], paid, (await changed).length]).toEqual([
        'assistant: refund:output-available | Done.',
        [900],
        2,
      ]);
      expect((await t.belay.approvals()).items).toHaveLength(1);
    });

    test("does not waive a limit that wants staff, nor a new rule of the tenant's", async (t, stack) => {
      const limits = [{ tool: 'refund', sum: 'args.amount', max: 100, action: 'require_approval' }];
      const { chat, paid } = await atTheDesk(t, stack, { policy: [CONFIRM], limits });
      await chat.say('Refund 400.');
      await chat.confirm();
      await t.decide((await t.pending(chat.run()))[0], { decision: 'reject', reason: 'A secret.' });
      await t.end(chat.run());
      expect(JSON.stringify(await chat.stored())).not.toContain('secret');

      const other = await atTheDesk(t, stack, { policy: [CONFIRM] });
      await other.chat.say('Refund 40.');
      await t.belay.savePolicy({ rules: [{ tool: 'refund', action: 'require_approval' }] });
      await other.chat.confirm();
      expect([other.chat.lines()[1], paid, other.paid]).toEqual([
        'assistant: refund:waiting',
        [],
        [],
      ]);
    });

    test("of a delegate's call reaches the chat", async (t, stack) => {
      const payer = await t.agent(t.model(clerk), { tools: [REFUND], policy: [CONFIRM] });
      const lead = t.model(({ results, tools }) =>
        results.length > 0
          ? { text: 'Paid.' }
          : { calls: [[tools[0].function.name, { input: '40' }]] },
      );
      const chat = (await customer(t, stack, await t.agent(lead, { delegates: [payer] }))).open();
      const paid = t.pay();
      await chat.say('Please.');
      expect(chat.calls()).toMatchObject([{ type: 'tool-refund', input: { amount: 40 } }]);
      await chat.confirm();
      expect([chat.lines()[1], paid]).toEqual([
        `assistant: ${payer}:output-available | Paid.`,
        [40],
      ]);
    });

    test('is asked for each call of a turn', async (t, stack) => {
      const model = t.model(
        inTurn(
          [1, 2].map((amount) => ['refund', { amount }]),
          'Done.',
        ),
      );
      const chat = (
        await customer(t, stack, await t.agent(model, { tools: [REFUND], policy: [CONFIRM] }))
      ).open();
      const paid = t.pay();
      await chat.say('Both.');
      await chat.addToolApprovalResponse({ id: chat.calls()[0].approval.id, approved: false });
      await chat.confirm();
      expect([chat.lines()[1], paid]).toEqual([
        'assistant: refund:output-denied | refund:output-available | Done.',
        [2],
      ]);
    });

    test('denies in a run that has no user', async (t) => {
      const { run, told } = await t.refundRun(40, { policy: [CONFIRM] });
      await t.end(run);
      expect(told()).toContain("needs the run's user to confirm");
    });
  });
}

export function killedChats(test) {
  test.alone('a chat that is aside, and a confirmation, outlast a kill', async (t, stack) => {
    const { chat, paid } = await atTheDesk(t, stack, { policy: [OVER_500, CONFIRM] });
    await chat.say('Refund 4000.');
    await chat.confirm();
    const large = chat.run();
    await chat.say('Refund 40.');
    await stack.crash();
    await chat.confirm();
    await t.decide((await t.pending(large))[0], { decision: 'approve' });
    await t.end(large);
    await until(async () => linesOf(await chat.stored()).length === 5);
    expect(paid).toEqual([40, 4000]);
  });
}
