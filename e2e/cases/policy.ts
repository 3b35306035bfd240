import { callsThenDone, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const ALLOW_ALL = { policy: [{ tool: '*', action: 'allow' }] };
const requested = (t, run) =>
  until(async () => (await t.events(run)).some(({ type }) => type === 'tool.requested'));

export function policy(test) {
  describe('tenant policy', () => {
    test('denies what an agent allows, by the facts of the run', async (t) => {
      const when =
        'run.labels.tier == "free" && run.user != "boss" && args.amount > run.context.limit';
      await t.belay.savePolicy({
        rules: [{ name: 'free tier', tool: 're*', when, action: 'deny' }],
      });
      const paid = t.pay();
      const facts = { user: 'eve', labels: { tier: 'free' }, context: { limit: 10 } };
      const [big, small] = [
        await t.refundRun(11, ALLOW_ALL, facts),
        await t.refundRun(9, ALLOW_ALL, facts),
      ];
      await Promise.all([t.end(big.run), t.end(small.run)]);
      expect([JSON.parse(big.told()).error, paid]).toEqual([
        { code: 'denied', message: 'The tenant rule "free tier" denies this call.' },
        [9],
      ]);
    });

    test('lets an agent be stricter, and needs both approvals when both ask', async (t) => {
      await t.belay.savePolicy({
        rules: [
          { ...OVER_500, approvers: ['finance'] },
          { tool: '*', action: 'allow' },
        ],
      });
      const strict = await t.refundRun(5, { policy: [{ tool: '*', action: 'deny' }] });
      await t.end(strict.run);
      expect(strict.told()).toMatch('denied');

      const { run } = await t.refundRun(900, { policy: [{ ...OVER_500, approvers: ['support'] }] });
      const [{ id, requirements }] = await t.pending(run);
      expect(requirements.map(({ source }) => source)).toEqual(['tenant', 'agent']);
      const vote = async (group) =>
        (
          await (
            await t.person(group, ['approver'], { groups: [group] })
          ).belay.decide(id, { decision: 'approve' })
        ).status;
      expect([await vote('support'), await vote('finance')]).toEqual(['pending', 'decided']);
    });

    test('applies a new rule to a call that is approved and queued', async (t) => {
      const { run, told } = await t.refundRun(900, { policy: [OVER_500] });
      await t.decide((await t.pending(run))[0], { decision: 'approve' });
      await requested(t, run);
      await t.belay.savePolicy({ rules: [{ tool: 'refund', action: 'deny' }] });
      const paid = t.pay();
      await t.end(run);
      expect([told(), paid]).toEqual([expect.stringContaining('tenant rule'), []]);
    });

    test('asks a person for a queued call that a new rule stops, and frees its limit meanwhile', async (t) => {
      const { run } = await t.refundRun(900, { limits: [{ tool: 'refund', max: 1 }] });
      await requested(t, run);
      await t.belay.savePolicy({ rules: [OVER_500] });
      const paid = t.pay();
      const [approval] = await t.pending(run);
      expect([approval.requirements[0].source, paid]).toEqual(['tenant', []]);
      await t.decide(approval, { decision: 'approve' });
      await t.end(run);
      expect(paid).toEqual([900]);
    });

    test('does not retry a lost call that a new rule denies, nor call it undone', async (t) => {
      const { run } = await t.refundRun(5, { tools: [{ ...REFUND, idempotent: true }] });
      const call = await t.claimOne();
      await t.belay.savePolicy({ rules: [{ tool: 'refund', action: 'deny' }] });
      await t.settle(call, { error: { message: 'Cut.', outcomeUnknown: true } });
      const paid = t.pay();
      const [first] = await t.pending(run);
      await t.decide(first, { decision: 'retry' });
      const [second] = await t.pending(run);
      expect([first.kind, second.kind, first.id === second.id, paid]).toEqual([
        'outcome_unknown',
        'outcome_unknown',
        false,
        [],
      ]);
    });

    test('keeps every version of an agent to the allowed models', async (t) => {
      const [banned, allowed] = [t.model(says('banned')), t.model(says('allowed'), 'openai')];
      const [both, one] = [await t.agent([banned, allowed]), await t.agent(banned)];
      await t.belay.savePolicy({ models: ['openai/*'] });
      expect((await t.run(both)).output).toBe('allowed');
      expect([(await t.run(one)).error.code, banned.requests]).toEqual(['model_not_allowed', []]);
      await expect(t.agent([allowed, banned])).rejects.toMatchObject({
        errors: [{ path: 'models[1]' }],
      });
    });

    test('checks a rule when it is saved', async (t) => {
      const rules = [
        { tool: '*', when: 'args.amount >', action: 'deny' },
        { tool: '*', when: 'run.usr == "a"', action: 'deny' },
        { tool: '*', action: 'deny', quorum: 2 },
        { ...OVER_500, escalate: { afterSeconds: 1800, to: ['cfo'] } },
      ];
      const { body } = await t.api('PUT', '/v1/policy', { rules, models: ['echo', 'no*', 'nope'] });
      expect(body.errors.map(({ path }) => path)).toEqual([
        'rules[0].when',
        'rules[1].when',
        'rules[2].quorum',
        'rules[3].escalate.afterSeconds',
        'models[2]',
      ]);
      expect([body.errors[1].message, await t.belay.policy()]).toEqual([
        expect.stringContaining('"user"'),
        { rules: [] },
      ]);
      await expect(
        t.agent('echo', { tools: [REFUND], policy: [{ ...OVER_500, when: 'args.amout > 5' }] }),
      ).rejects.toMatchObject({
        errors: [{ path: 'policy[0].when', message: expect.stringContaining('"amount"') }],
      });
    });

    test("shows a held key's dry run only the tenant rules for its tool", async (t) => {
      const other = { tool: 'mail', action: 'deny' };
      await t.belay.savePolicy({ rules: [other, OVER_500, other] });
      const agent = await t.agent('echo', { tools: [REFUND], policy: [other] });
      const held = await t.person('dev', ['developer'], { agents: [agent] });
      const shownTo = async ({ belay }) =>
        (await belay.dryRun({ agent, tool: 'refund', arguments: { amount: 900 } })).trials.map(
          ({ source, index }) => `${source} ${index}`,
        );
      expect([await shownTo(held), (await shownTo(t)).length]).toEqual([
        ['tenant 1', 'agent 0'],
        4,
      ]);
    });

    // Alone, since the check of spelling gives up when a crowded store takes two seconds.
    test.alone(
      "refuses a tenant's rule for a slip of a known tool, unless it is forced once",
      async (t) => {
        await t.agent('echo', { tools: [REFUND, { name: 'pay_v1' }] });
        const rules = ['pay_v2', 'delete_*', 'refunds'].map((tool) => ({ tool, action: 'deny' }));
        await expect(t.belay.savePolicy({ rules })).rejects.toMatchObject({
          errors: [{ path: 'rules[2].tool', message: expect.stringContaining('"refund"?') }],
        });
        await t.belay.savePolicy({ rules, force: true });
        expect(await t.belay.policy()).toEqual(await t.belay.savePolicy({ rules }));
      },
    );

    test('denies a number that was sent as text', async (t) => {
      const paid = t.pay();
      const model = t.model(callsThenDone(['refund', { amount: 1, to: { account: '4711' } }]));
      const policy = [{ tool: '*', when: 'args.to.account in [4711]', action: 'deny' }];
      await t.run(await t.agent(model, { tools: [REFUND], policy }));
      expect([paid, model.requests[1].results]).toEqual([
        [],
        [expect.stringContaining('could not be evaluated')],
      ]);
    });

    test('tells in a dry run which rule would match, and why', async (t) => {
      const rules = [
        { tool: 'mail', action: 'deny' },
        { tool: '*', when: 'args.amount < 10', action: 'allow' },
        OVER_500,
        { tool: '*', action: 'deny' },
      ];
      const agent = await t.agent('echo', {
        tools: [REFUND],
        policy: rules,
        limits: [{ name: 'daily', tool: '*', max: 1 }],
      });
      const call = { agent, tool: 'refund', arguments: { amount: 900 } };
      await t.belay.pause({ tool: 'refund' });
      const answer = await t.belay.dryRun(call);
      expect(answer).toMatchObject({
        action: 'require_approval',
        rules: ['refund when args.amount > 500'],
        limits: ['daily'],
        pauses: [{ tool: 'refund' }],
      });
      expect(answer.trials.map(({ result }) => result)).toEqual([
        'other_tool',
        'condition_false',
        'matched',
        'not_reached',
      ]);

      const draft = await t.belay.dryRun({
        ...call,
        tenantRules: [{ tool: '*', when: 'run.labels.team == "a"', action: 'allow' }],
      });
      expect([draft.action, draft.trials[0]]).toMatchObject([
        'deny',
        { source: 'tenant', result: 'error', detail: expect.stringContaining('team') },
      ]);
      expect(await t.belay.dryRun({ ...call, arguments: {} })).toMatchObject({
        action: 'invalid',
        reason: expect.stringContaining('amount'),
      });
      await expect(t.belay.dryRun({ ...call, tool: 'refnd' })).rejects.toMatchObject({
        errors: [{ path: 'tool' }],
      });
    });
  });
}
