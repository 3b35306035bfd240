// A client and a worker, as a serverless function holds them. CommonJS has no `await` at the top.
import { Belay, defineAgent, tool } from 'belay';
import { z } from 'zod';

const refund = tool({
  name: 'refund',
  input: z.object({ amount: z.number() }),
  run: ({ amount }) => `Refunded ${amount} euros.`,
});
const agent = defineAgent({ name: 'support', models: ['auto'], tools: [refund] });

const belay = new Belay();
belay
  .run(agent, 'Refund me 900 euros.')
  .then(
    ({ output, toolCalls }) => console.log(toolCalls[0].result, output),
    (error) => console.log(error.code, error.message),
  )
  .finally(() => belay.close());
