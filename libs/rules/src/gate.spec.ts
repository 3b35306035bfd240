import { checkExpression, judge } from './index.ts';

const run = { id: 'r', agent: 'a', labels: {}, context: { secret: 'hidden' } };
const gate = (policy, tool = 'refund') => ({ tool, inputSchema: {}, policy, run });
const actionOf = async (...args) => (await judge(...args)).action;

it.each([
  ['*', 'files/a.b', true],
  ['issue_*', 'issue_', true],
  ['issue_*', 'Issue_refund', false],
  ['a?c', 'a/c', true],
  ['a?c', 'ac', false],
  ['a.*', 'axb', false],
  ['refund', 'refund_all', false],
])('says whether %s matches %s', async (tool, name, matches) => {
  expect(await actionOf(gate([{ tool, action: 'deny' }], name), {})).toBe(
    matches ? 'deny' : 'allow',
  );
});

it.each([
  ['args.amount > 500', 500.01, true],
  ['args.amount > 500.0', 500, false],
  ['args.amount == 500', 500, true],
  ['args.amount + 1 > 500', 499.5, true],
  ['2 * args.amount == 5', 2.5, true],
  ['args.amount / 2 == 2.5', 5, true],
  ['args.amount - 1 == 4', 5, true],
  ['args.amount % 100 == 0', 300, true],
  ['args.amount in [1, 2.5]', 1, true],
  ['has(run.user)', 1, false],
  ['[args.amount].exists(n, string(n).matches("^4\\\\d$"))', 42, true],
])('finds %s with %s to be %s', async (when, amount, holds) => {
  expect(checkExpression(when)).toBeUndefined();
  const action = await actionOf(gate([{ tool: '*', when, action: 'require_approval' }]), {
    amount,
  });
  expect(action).toBe(holds ? 'require_approval' : 'allow');
});

it('lets the first matching rule win', async () => {
  const policy = [
    { tool: '*', when: 'args.amount < 10', action: 'allow' },
    { tool: '*', action: 'deny' },
  ];
  expect([
    await actionOf(gate(policy), { amount: 9 }),
    await actionOf(gate(policy), { amount: 10 }),
  ]).toEqual(['allow', 'deny']);
});

it.each(['args.missing > 1', 'args.amount > 1', 'args.amount', 'args[run.context.secret]'])(
  'denies when %s cannot be evaluated, and quotes no value',
  async (when) => {
    const verdict = await judge(gate([{ tool: '*', when, action: 'allow' }]), { amount: 'lots' });
    expect(verdict).toMatchObject({
      action: 'deny',
      reason: expect.not.stringContaining('hidden'),
    });
  },
);

it('runs a pattern that would stall a backtracking engine', async () => {
  const policy = [{ tool: '*', when: 'args.text.matches("^(a+)+$")', action: 'deny' }];
  expect(await actionOf(gate(policy), { text: `${'a'.repeat(100)}!` })).toBe('allow');
});

it.each([
  ['args.amount >', /Unexpected token/],
  ['amount > 1', /Unknown variable: amount/],
  ['"text"', /not true or false/],
  ['args.a.matches("(?=a)")', /regexp/],
])('refuses to save %s', (when, message) => {
  expect(checkExpression(when)).toMatch(message);
});

it.each([
  ['confirm', 'confirm', 1],
  ['confirm allow', 'confirm', 1],
  ['allow confirm', 'allow', 0],
  ['confirm deny', 'deny', 0],
  ['confirm require_approval', 'require_approval', 2],
  ['require_approval confirm', 'require_approval', 2],
  ['require_approval allow confirm', 'require_approval', 2],
])('makes of the rules "%s" %s, with %s to ask', async (actions, action, count) => {
  const policy = actions.split(' ').map((action) => ({ tool: '*', action }));
  const verdict = await judge({ ...gate(policy), run: { ...run, user: 'ana' } }, {});
  expect([verdict.action, verdict.by?.length ?? 0]).toEqual([action, count]);
});
