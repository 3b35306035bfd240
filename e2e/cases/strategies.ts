import { FORMATS, vendorsWith } from '../support/model-kinds.ts';
import { inTurn, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';

const PAY = [['refund', { amount: 5 }]];
const verdict = (word, critique = 'Say more.') => JSON.stringify({ verdict: word, critique });
const plan = (...steps) => JSON.stringify({ steps });
const lastSaid = (request) => request.messages.at(-1).content;
const mayCall = ({ tools, tool_choice: choice }) =>
  Boolean(tools) && (choice?.type ?? choice) !== 'none';

export function strategies(test) {
  describe('react', () => {
    for (const kind of [...FORMATS, ...vendorsWith('refusesUserAfterResult')])
      test(`hints near the limit, and has a last turn without tools, for ${kind}`, async (t) => {
        const paid = t.pay();
        const model = t.model(
          (request) => (mayCall(request) ? { calls: PAY, thinking: 'Hm.' } : { text: 'enough' }),
          kind,
        );
        const tools = [{ ...REFUND, repeatable: true }];
        const run = await t.run(await t.agent(model, { tools, maxTurns: 4 }));
        expect([run.output, paid]).toEqual(['enough', [5, 5, 5]]);
        const hints = model.requests.map((one) =>
          JSON.stringify(one).match(/two turns left|last turn/g),
        );
        expect(hints).toEqual([null, null, ['two turns left'], ['two turns left', 'last turn']]);
      });

    test("keeps its hints out of a thread's history", async (t) => {
      t.pay();
      const model = t.model(inTurn(PAY, 'one', 'two'));
      const agent = await t.agent(model, { tools: [REFUND], maxTurns: 2 });
      for (const input of ['a', 'b']) await t.run(agent, { threadId: 't', input });
      expect(model.requests[2].messages.map(({ content }) => content)).toEqual([
        'a',
        null,
        'paid',
        'one',
        'b',
      ]);
    });

    test('answers a repeated refund from the journal in a repair', async (t) => {
      const paid = t.pay();
      const model = t.model(inTurn(PAY, 'no json', PAY, '{}'));
      const run = await t.run(
        await t.agent(model, { tools: [REFUND], output: { schema: { type: 'object' } } }),
      );
      expect([run.output, paid, model.requests[3].results]).toEqual([
        {},
        [5],
        ['paid', expect.stringMatching(/already_done.*"oldResult":"paid"/)],
      ]);
    });
  });

  describe('reflexion', () => {
    const reflective = (critic, more) => ({
      strategy: 'reflexion',
      tools: [REFUND],
      critique: { models: [critic.name], criteria: 'It names the amount.' },
      ...more,
    });

    test('retries on a critique, and pays once though the model refunds in every try', async (t) => {
      const paid = t.pay();
      const model = t.model(({ messages, count }) =>
        messages.at(-1).role === 'user' ? { calls: PAY } : { text: `try ${count / 2}` },
      );
      const critic = t.model(
        inTurn(verdict('fail'), verdict('fail'), `\`\`\`json\n${verdict('pass')}\n\`\`\``),
      );
      const run = await t.run(await t.agent(model, reflective(critic, { maxTurns: 20 })));
      expect([run.output, paid, run.usage.costUsd]).toEqual(['try 3', [5], '0.18']);
      expect(model.requests[2].results).toEqual(['paid']);
      expect(lastSaid(model.requests[2])).toContain('Say more.');
      expect(critic.requests[0]).toMatchObject({
        messages: [
          { content: expect.stringContaining('It names the amount.') },
          { content: expect.stringMatching(/paid.*try 1/s) },
        ],
      });
      expect(critic.requests[0].tools).toBeUndefined();
      const actions = await t.audit((items) => items.length === 3, '&type=tool.finished');
      expect(actions.map(({ data }) => data.outcome).sort()).toEqual([
        'already_done',
        'already_done',
        'succeeded',
      ]);
    });

    test('gives a retry of an idempotent call its first key, and of a changed call its result', async (t) => {
      const model = t.model(
        inTurn(
          [['refund', { amount: 900 }]],
          'a',
          [
            ['refund', { amount: 900 }],
            ['refund', { amount: 7 }],
          ],
          'b',
        ),
      );
      const critic = t.model(inTurn(verdict('fail'), verdict('pass')));
      const run = await t.start(await t.agent(model, reflective(critic, { policy: [OVER_500] })));
      const paid = t.pay();
      await t.decide((await t.pending(run))[0], { decision: 'modify', arguments: { amount: 7 } });
      expect([(await t.end(run)).output, paid]).toEqual(['b', [7]]);

      const keyed = [['keyed', {}]];
      const again = t.model(inTurn(keyed, 'a', keyed, 'b'));
      const tools = [{ name: 'keyed', idempotent: true }];
      await t.start(
        await t.agent(
          again,
          reflective(t.model(inTurn(verdict('fail'), verdict('pass'))), { tools }),
        ),
      );
      const keys = [];
      while (keys.length < 2) {
        const call = await t.claimOne({ tools: ['keyed'] });
        keys.push(call.idempotencyKey);
        await t.settle(call, { result: 'ok' });
      }
      expect(keys[1]).toBe(keys[0]);
    });

    for (const [what, answer] of [
      ['is no JSON', { text: 'Looks fine, pass!' }],
      ['has no verdict', { text: '{"critique": "pass"}' }],
      ['was cut off', { text: verdict('pass'), finish: 'cut' }],
      ['fails it', { text: verdict('fail') }],
    ])
      test(`passes nothing whose critique ${what}`, async (t) => {
        const critic = t.model(() => answer);
        const run = await t.run(await t.agent(t.model(says('draft')), reflective(critic)));
        expect([run.output, run.error.code, critic.requests.length]).toEqual([
          null,
          'critique_failed',
          3,
        ]);
        expect((await t.api('POST', `/v1/runs/${run.id}/resume`)).status).toBe(409);
      });

    test('is resumed at the critique that an outage kept from it, and checks the contract after', async (t) => {
      const model = t.model(says('{"a": 1}'));
      const critic = t.model(inTurn({ status: 503 }, verdict('pass')));
      const more = { waitForModelsSeconds: 0, output: { schema: { type: 'object' } } };
      const failed = await t.run(await t.agent(model, reflective(critic, more)));
      expect(failed.error.code).toBe('models_unavailable');
      const run = await t.end(await t.belay.resume(failed));
      expect([run.output, model.requests.length]).toEqual([{ a: 1 }, 1]);
    });
  });

  describe('plan-execute', () => {
    const planning = (more) => ({
      strategy: 'plan-execute',
      tools: [REFUND],
      maxTurns: 20,
      ...more,
    });

    test('works step by step, plans again, and repeats no refund', async (t) => {
      const paid = t.pay();
      const model = t.model(
        inTurn(
          plan('Refund', 'Mail'),
          PAY,
          'Refunded.',
          'REPLAN: no mail',
          plan('Call'),
          PAY,
          'Called.',
          '{"ok": true}',
        ),
      );
      const output = {
        schema: { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } },
      };
      const run = await t.run(await t.agent(model, planning({ output })));
      expect([run.output, paid]).toEqual([{ ok: true }, [5]]);
      expect(model.requests.map(lastSaid)).toEqual(
        [
          /"refund".*Plan the answer/s,
          /^go\n\n.*Refund\nLater steps: Mail/,
          /paid/,
          /other: Mail/,
          /no mail\nPlan what is left/,
          /other: Call/,
          /paid/,
          /final answer.*"ok"/s,
        ].map((one) => expect.stringMatching(one)),
      );
      expect(model.requests[1].response_format).toBeUndefined();
    });

    test('stops planning again at its bound', async (t) => {
      const model = t.model(({ tools }) => ({ text: tools ? 'REPLAN' : plan('Try') }));
      const run = await t.run(await t.agent(model, planning({ plan: { maxReplans: 1 } })));
      expect([run.error.code, model.requests.length]).toEqual(['plan_failed', 4]);
    });

    test('answers on its last turn, and says what is undone', async (t) => {
      const model = t.model(inTurn(plan('One', 'Two', 'Three'), 'Did one.', 'partly'));
      const run = await t.run(await t.agent(model, planning({ maxTurns: 3 })));
      expect([run.output, lastSaid(model.requests[2])]).toEqual([
        'partly',
        expect.stringContaining('undone: Two; Three'),
      ]);
    });
  });

  describe("an operator's strategy", () => {
    const obeying = (...moves) => ({
      strategy: 'obedient',
      tools: [REFUND],
      strategyOptions: { moves },
    });

    test('is budgeted like any other', async (t) => {
      const model = t.model(inTurn('4', '5', '5'));
      const agent = await t.agent(model, { strategy: 'vote' });
      expect(await t.run(agent)).toMatchObject({ output: '5', usage: { costUsd: '0.06' } });
      expect((await t.run(agent, { budget: { tokens: 10 } })).error.code).toBe('budget_exceeded');
    });

    test('has its own calls gated', async (t) => {
      const paid = t.pay();
      const call = {
        type: 'call',
        calls: [{ key: 'k', tool: 'refund', arguments: { amount: 900 } }],
      };
      const run = await t.start(await t.agent('echo', { ...obeying(call), policy: [OVER_500] }));
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      expect([(await t.end(run)).output, paid]).toEqual([
        { type: 'outcome', key: 'k', result: 'paid' },
        [900],
      ]);
    });

    test('fails its run alone, and says why', async (t) => {
      for (const [move, why] of [
        ['throw', 'Out of ideas.'],
        ['promise', 'Remove async.'],
        [{ type: 'jump' }, 'Set type to ask'],
        [{ type: 'call', calls: [] }, 'has none open'],
      ]) {
        const { error } = await t.run(await t.agent('echo', obeying(move)));
        expect(error).toEqual({ code: 'strategy_failed', message: expect.stringContaining(why) });
      }
    });
  });

  test('names what is wrong with a way of reasoning when it is saved', async (t) => {
    const faults = await t.faultsOf({
      models: ['echo'],
      strategy: 'reflection',
      delegates: ['nobody'],
      compaction: { models: ['ecco'] },
    });
    expect(faults).toEqual([
      { path: 'compaction.models[0]', message: expect.stringContaining('Did you mean "echo"?') },
      { path: 'strategy', message: expect.stringContaining('Did you mean "reflexion"?') },
      { path: 'delegates[0]', message: 'There is no agent "nobody". Save it first.' },
    ]);
    const idle = await t.faultsOf({
      models: ['echo'],
      strategy: 'predict',
      plan: {},
      waits: {},
      team: {},
    });
    expect(idle.map(({ path }) => path)).toEqual(['plan', 'waits', 'team']);
  });
}
