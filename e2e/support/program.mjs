// A user's program on an embedded runtime. Its arguments are words that say how it behaves.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { Belay, defineAgent, tool } from '@belay/sdk';

const has = (word) => process.argv.includes(word);
if (has('exits')) process.on('SIGINT', () => process.exit(7));
if (has('chats')) createInterface(process.stdin, process.stdout).on('close', () => process.exit(7));

const refund = tool({
  name: 'refund',
  input: z.object({}),
  run: () => (appendFileSync('paid', 'paid\n'), 'paid'),
});
const agent = defineAgent({
  name: 'support',
  models: ['auto'],
  tools: [refund],
  policy: [{ tool: 'refund', action: 'require_approval' }],
});

const belay = new Belay();
if (has('runs')) {
  const { output } = await belay.run(agent, 'go', { id: has('named') ? 'mine' : undefined });
  console.log(`Output: ${output}`);
} else {
  await belay.serve(agent);
  console.log('Serving.');
  await new Promise((resolve) => process.stdin.on('end', resolve).resume());
}
await belay.close();
