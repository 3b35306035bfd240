import { Belay, defineAgent, tool } from 'belay';
import { z } from 'zod';

const invoices = tool({
  name: 'invoices',
  description: 'Gives [{id, euros, daysLate}].',
  input: z.object({}),
  readOnly: true,
  run: () => [
    { id: 'A', euros: 120, daysLate: 40 },
    { id: 'B', euros: 80, daysLate: 2 },
    { id: 'C', euros: 900, daysLate: 95 },
  ],
});
const remind = tool({
  name: 'remind',
  input: z.object({ id: z.string(), euros: z.number() }),
  run: ({ id }) => `Sent for ${id}.`,
});
const clerk = defineAgent({
  name: 'clerk',
  models: ['auto'],
  strategy: 'code-act',
  tools: [invoices, remind],
  policy: [{ tool: 'remind', when: 'args.euros > 500', action: 'require_approval' }],
  output: z.object({ reminded: z.array(z.string()), euros: z.number() }),
});

const belay = new Belay();
const { output } = await belay.run(clerk, 'Remind all who are over 30 days late.', {
  onApproval: () => ({ decision: 'approve' }),
});
console.log(output);
await belay.close();
