import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { issueRefund, lookupOrder } from './tools.ts';

it('declares in YAML the tools that the worker serves', () => {
  const agent = parse(readFileSync(new URL('../refund-agent.yaml', import.meta.url), 'utf8'));
  const declared = agent.tools.map((tool) => ({ idempotent: false, leaseSeconds: 30, ...tool }));
  expect(declared).toEqual([lookupOrder.definition, issueRefund.definition]);
});
