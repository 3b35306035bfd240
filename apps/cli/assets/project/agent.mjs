import { defineAgent, tool } from 'belay';
import { z } from 'zod';

const refund = tool({
  name: 'refund',
  description: 'Returns money for an order, in euros.',
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  // Call your payment provider here.
  run: ({ orderId, amount }) => `Refunded ${amount} euros for ${orderId}.`,
});

export const support = defineAgent({
  name: 'support',
  instructions: "You handle a shop's refunds. The number of an order is its total in euros.",
  models: ['auto'],
  tools: [refund],
  policy: [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }],
  budget: { usd: '0.25' },
});
