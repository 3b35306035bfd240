import { tool, ToolError } from '@belay/sdk';
import { z } from 'zod';

export interface Payment {
  runId: string;
  orderId: string;
  amount: number;
}

const TOTALS = new Map([
  ['A-25', 25],
  ['A-900', 900],
  ['A-4000', 4000],
]);

/** Stands in for the shop's payment service. It does not drop repeats, so any would show here. */
export const payments: Payment[] = [];

function totalOf(orderId: string): number {
  const total = TOTALS.get(orderId);
  if (total === undefined) throw new ToolError(`There is no order ${orderId}.`);
  return total;
}

export const lookupOrder = tool({
  name: 'lookup_order',
  description: 'Find an order and its total in euros.',
  input: z.object({ orderId: z.string() }),
  readOnly: true,
  run: ({ orderId }) => ({ orderId, total: totalOf(orderId) }),
});

export const issueRefund = tool({
  name: 'issue_refund',
  description: 'Return money for an order.',
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  run({ orderId, amount }, { runId }) {
    if (amount > totalOf(orderId)) throw new ToolError('That is more than the order cost.');
    return { refundId: `refund-${payments.push({ runId, orderId, amount })}`, amount };
  },
});
