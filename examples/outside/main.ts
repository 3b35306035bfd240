// Plays the operator and the approver for agent.ts, which knows nothing of Belay.
import { setTimeout as sleep } from 'node:timers/promises';
import { Belay } from 'belay';

const belay = new Belay();
const { key } = await belay.createKey({ name: 'shop', roles: ['caller'] });
Object.assign(process.env, { BELAY_URL: await belay.url(), BELAY_KEY: key });

const hasEnded = import('./agent.ts').then(() => true);
while (!(await Promise.race([hasEnded, sleep(100)])))
  for (const { id, tool, arguments: args } of (await belay.approvals({ status: 'pending' }))
    .items) {
    console.log(`${tool} ${JSON.stringify(args)} waits for a person, who allows 400.`);
    await belay.decide(id, { decision: 'modify', arguments: { amount: 400 } });
  }
await belay.close();
