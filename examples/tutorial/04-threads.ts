import { Belay, defineAgent } from 'belay';

const chat = defineAgent({
  name: 'chat',
  models: ['auto'],
  thread: { whenBusy: 'queue', budget: { usd: '1' } },
});

const belay = new Belay();
const threadId = crypto.randomUUID();
for (const message of ['I am Ana.', 'What is my name?'])
  console.log((await belay.run(chat, message, { threadId })).output);

console.log(`The thread has cost $${(await belay.thread(threadId)).usage.costUsd}.`);
await belay.close();
