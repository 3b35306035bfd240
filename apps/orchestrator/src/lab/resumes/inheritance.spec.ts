import * as steps from '../../core/machine/table-steps.mjs';
import { inherit } from './inheritance.ts';

const { approves, rejects, approvalExpires, approvalIsWithdrawn, toolGives } = steps;
const refund = (amount) => ({ tool: 'refund', arguments: { amount }, mark: `${amount}` });
const body = { tool: 'body', stepTool: 'step' };
const runsOutOfTime = [
  steps.start({ models: [], body, policy: [steps.OVER_500] }),
  toolGives({ steps: [refund(900), refund(1)] }),
  steps.judged,
  steps.toolNotes(1, 'out_of_time'),
];

it.each(Object.entries({ approves, rejects, approvalExpires, approvalIsWithdrawn }))(
  'asks again about the call of a workflow that was stopping, after %s',
  async (_name, closes) => {
    const events = await steps.history(runsOutOfTime, closes, toolGives('paid'));
    const terms = { spent: { nanos: '0', inputTokens: 0, outputTokens: 0 } };
    const { verdicts } = await inherit({ tenant: 'acme', id: 'run' }, [{ at: 0, events }], terms);
    expect(verdicts).toMatchObject([
      { action: 'reopen', terms: { arguments: { amount: 900 }, approved: [], thenAsk: [{}] } },
    ]);
  },
);
