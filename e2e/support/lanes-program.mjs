// A user's program whose workflow has a lane that fails while nothing awaits it.
import { Belay, defineWorkflow } from '@belay/sdk';

const lanes = defineWorkflow({ name: 'lanes', tools: [] }, async (flow, isAwaited) => {
  const lane = flow.step('first', () => 1).then(() => Promise.reject(new Error('The lane broke.')));
  await flow.sleep(0.1);
  for (const name of ['second', 'third']) await flow.step(name, () => 2);
  return isAwaited ? lane.catch(() => 'caught') : 'done';
});

const belay = new Belay();
const ends = [true, false].map((input) =>
  belay.run(lanes, input).then(
    ({ output }) => output,
    ({ message }) => message,
  ),
);
console.log(`Ends: ${JSON.stringify(await Promise.all(ends))}`);
await belay.close();
