import { Belay, defineAgent, RunFailedError } from 'belay';
import { z } from 'zod';

const triage = defineAgent({
  name: 'triage',
  models: ['auto'],
  instructions: 'Route a support ticket.',
  strategy: 'predict',
  input: z.object({ subject: z.string() }),
  output: z.object({ team: z.enum(['billing', 'shipping']), urgent: z.boolean() }),
});

const belay = new Belay();
const { output } = await belay.run(triage, { subject: 'I was charged twice.' });
console.log(output.team, output.urgent ? 'now' : 'later');

try {
  await belay.run(triage, { subject: 'Where is my parcel?' }, { budget: { tokens: 10 } });
} catch (error) {
  if (!(error instanceof RunFailedError)) throw error;
  console.log(error.code, `after ${error.steps.length} steps`);
}
await belay.close();
