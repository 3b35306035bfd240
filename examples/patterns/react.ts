import { Belay, defineAgent, tool } from 'belay';
import { z } from 'zod';

const weather = tool({
  name: 'weather',
  input: z.object({ city: z.string() }),
  readOnly: true,
  run: ({ city }) => `${city} has ${city === 'Lisbon' ? 17 : 4} degrees.`,
});
const guide = defineAgent({ name: 'guide', models: ['auto'], tools: [weather], maxTurns: 2 });

const belay = new Belay();
const { output, toolCalls, steps } = await belay.run(guide, 'Is Berlin or Lisbon warmer?');
console.log(output, `(${toolCalls.length} calls in ${steps.length} turns)`);
await belay.close();
