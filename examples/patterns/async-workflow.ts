import { Belay, defineAgent, defineWorkflow, tool } from 'belay';
import { z } from 'zod';

const Claim = z.object({ id: z.string(), euros: z.number(), text: z.string() });
const assessor = defineAgent({
  name: 'assessor',
  models: ['auto'],
  instructions: 'Say whether our warranty covers this.',
  strategy: 'predict',
  output: z.object({ covered: z.boolean() }),
});
const pay = tool({
  name: 'pay',
  input: z.object({ id: z.string(), euros: z.number() }),
  run: ({ id }) => `paid ${id}`,
});

const claim = defineWorkflow(
  { name: 'claim', input: Claim, delegates: [assessor], tools: [pay], budget: { usd: '0.50' } },
  async (flow, { id, euros, text }) => {
    const { covered } = await flow.agent(assessor, text);
    if (!covered) return `refused ${id}`;
    if (euros > 500 && !(await flow.ask(`Pay ${euros} euros?`, { answer: z.boolean() })))
      return `refused ${id}`;
    return flow.tool(pay, { id, euros });
  },
);

const belay = new Belay();
const input = { id: 'B', euros: 900, text: 'The tent tore on its first day.' };
console.log((await belay.run(claim, input, { onQuestion: () => true })).output);
await belay.close();
