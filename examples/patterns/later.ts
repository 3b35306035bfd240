import { Belay, defineWorkflow, tool } from 'belay';
import { z } from 'zod';

const belay = new Belay();
const sign = tool({
  name: 'sign',
  input: z.object({ contract: z.string() }),
  run({ contract }, { token, later }) {
    // A real tool gives the token to the service that will call back.
    setTimeout(() => void belay.finishCall(token, { result: `${contract} is signed.` }), 100);
    return later<string>({ timeoutSeconds: 86_400 });
  },
});

const lease = defineWorkflow({ name: 'lease', tools: [sign] }, async (flow) =>
  flow.tool(sign, { contract: 'The lease' }),
);
console.log((await belay.run(lease, null)).output);
await belay.close();
