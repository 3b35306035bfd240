import type { Check } from '../invariants/check.ts';
import { agent } from '../refund-story.ts';
import { calling, finalAnswer, type Plot } from './plot.ts';

const [lookup, refund] = agent.tools;

const readsAskNobody: Check =
  ({ demand }) =>
  (fact) => {
    if (fact.type === 'approval')
      demand(fact.row.subject?.tool !== 'lookup', 'an operator was asked about a read');
  };

/** With no retry in between, the model asks for one refund twice in a turn, and again in the next. */
export const repeats = (): Plot => ({
  agent: { tools: [{ ...lookup, idempotent: false, readOnly: true }, refund] },
  answer({ runId: order, amount, turns }, dice, trouble) {
    const pay: [string, object] = ['refund', { order, amount }];
    if (turns === 0) return calling(pay, ['lookup', { order }], pay);
    return turns === 1 ? calling(['lookup', { order }], pay) : finalAnswer(dice.chance(trouble));
  },
  checks: { Reads: readsAskNobody },
});
