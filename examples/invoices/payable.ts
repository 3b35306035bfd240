// The worker. It holds the workflow's code, and none of the bank's secrets.
import { Belay, defineAgent, defineWorkflow } from 'belay';
import { z } from 'zod';

const reader = defineAgent({
  name: 'reader',
  models: ['scripted'],
  instructions: 'Read the total of this invoice.',
  strategy: 'predict',
  output: z.object({ euros: z.number() }),
});

const payable = defineWorkflow(
  {
    name: 'payable',
    input: z.object({ invoice: z.string(), text: z.string() }),
    delegates: [reader],
    http: ['bank'],
    policy: [{ tool: 'bank.pay', when: 'args.euros > 1000', action: 'require_approval' }],
  },
  async (flow, { invoice, text }) => {
    const { euros } = await flow.agent(reader, text);
    return flow.tool('bank.pay', { invoice, euros });
  },
);

await new Belay({ worker: { concurrency: 50 } }).serve(payable);
console.log('Serving payable.');
