import { agent } from '../refund-story.ts';
import { calling, finalAnswer, type Plot } from './plot.ts';

/** tool-runner itself calls the shop, for the run's user. The model asks for its refund twice. */
export const httpTools = (): Plot => ({
  isOverHttp: true,
  agent: {
    http: ['orders', 'shop'],
    policy: agent.policy.map((rule) => ({ ...rule, tool: 'shop.refund' })),
  },
  answer({ runId: order, amount, turns }, dice, trouble) {
    const pay: [string, object] = ['shop.refund', { order, amount }];
    if (turns === 0) return calling(['orders.lookup', { order }], pay);
    return turns === 1 ? calling(pay) : finalAnswer(dice.chance(trouble));
  },
});
