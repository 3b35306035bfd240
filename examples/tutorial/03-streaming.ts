import { Belay, defineAgent } from 'belay';

const belay = new Belay();
const run = await belay.start(defineAgent({ name: 'poet', models: ['auto'] }), 'Write a haiku.');

for await (const event of belay.stream(run)) {
  if (event.type === 'model.delta') process.stdout.write(event.data.text);
  if (event.type === 'model.answered') console.log(`\n${event.data.usage.outputTokens} tokens`);
}
await belay.close();
