import { setTimeout as sleep } from 'node:timers/promises';
import { defineAgent, tool } from 'belay';
import { z } from 'zod';

const trackOrder = tool({
  name: 'track_order',
  input: z.object({ order: z.string() }),
  readOnly: true,
  async run({ order }, { progress }) {
    progress('Asking the carrier');
    await sleep(800);
    return { order, status: 'shipped' };
  },
});

const refund = tool({
  name: 'refund',
  input: z.object({ order: z.string(), amount: z.number().positive() }),
  run({ order, amount }, { user }) {
    console.log(`Paid ${amount} euros to ${user} for ${order}.`);
    return { status: 'refunded', amount };
  },
});

export const support = defineAgent({
  name: 'support',
  instructions: 'You help the customers of a shop with their orders. Answer briefly.',
  models: ['auto'],
  tools: [trackOrder, refund],
  policy: [
    { tool: 'refund', action: 'confirm' },
    { tool: 'refund', when: 'args.amount > 500', action: 'require_approval' },
  ],
  show: { arguments: ['*'] },
});
