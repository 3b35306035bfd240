import { checkRules, meantBy } from './index.ts';

const KNOWN = ['ops', 'support', 'issue_refund', 'shop.cancel_order'];

it.each([
  ['Ops', 'ops'],
  ['osp', 'ops'],
  ['suport', 'support'],
  ['supprot', 'support'],
  ['SUPPORTS', 'support'],
  ['issueRefund', 'issue_refund'],
  ['issue-refunds', 'issue_refund'],
  ['cancel_order', 'shop.cancel_order'],
  ['shop_cancel_order', 'shop.cancel_order'],
  ['Issue_*', 'issue_refund'],
  ['isue_*', 'issue_refund'],
  ['*_refnud', 'issue_refund'],
  ['cancel_*', 'shop.cancel_order'],
  ['Op?', 'ops'],
  ['ops', undefined],
  ['issue_*', undefined],
  ['*', undefined],
  ['billing', undefined],
  ['hr', undefined],
  ['delete_*', undefined],
  ['*pay*', undefined],
  ['support-emea', undefined],
])('takes %s for a slip for %s', (pattern, meant) => {
  expect(meantBy(pattern, KNOWN)).toBe(meant);
});

it.each([
  ['Issue_*', [{ path: '[0].tool', message: expect.stringContaining('"issue_refund"') }]],
  ['issue-*', [{ path: '[0].tool', message: expect.stringContaining('"issue_refund"') }]],
  ['cancel_order', [{ path: '[0].tool', message: expect.stringContaining('"shop.cancel_order"') }]],
  // Agents may share a list of rules, with patterns for the tools of others.
  ['tissue_*', []],
])("checks the tool %s of an agent's rule", (tool, errors) => {
  const tools = KNOWN.map((name) => ({ name, inputSchema: {} }));
  expect(checkRules([{ tool, action: 'deny', expiresInSeconds: 9 }], tools)).toEqual(errors);
});
