import { Belay, defineAgent } from 'belay';
import { z } from 'zod';

const assessor = defineAgent({
  name: 'assessor',
  models: ['auto'],
  instructions: 'Say whether our warranty covers this.',
  strategy: 'predict',
  output: z.object({ covered: z.boolean() }),
});
const claims = ['The tent tore on its first day.', 'I have lost a glove.'];

const belay = new Belay();
// With this id, a second start of the program goes on with the same batch.
const options = { id: 'claims-monday', budget: { usd: '0.50' }, concurrency: 20 };
const batch = await belay.startBatch(assessor, claims, options);
const { counts } = await belay.waitForBatch(batch);
for await (const { index, output } of belay.batchResults(batch)) console.log(claims[index], output);
console.log(`${counts.completed} completed, ${counts.failed} failed`);
await belay.close();
