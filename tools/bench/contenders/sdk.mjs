// Belay as the README starts it: `belay.run`, with the runtime inside the program.
import { join } from 'node:path';
import { z } from 'zod';
import { agentOf, configOf, untilCaughtUp } from './shared/belay.mjs';

const SDK = new URL('../../../dist/esm/libs/sdk/src/index.js', import.meta.url);

export async function start({ folder, modelUrl, workload }) {
  // With either, the SDK would look for a server.
  delete process.env.BELAY_URL;
  delete process.env.BELAY_KEY;
  const { Belay, defineAgent, tool } = await import(SDK);
  const data = agentOf(workload);
  const agent = defineAgent({
    ...data,
    tools: workload.tools.map(({ inputSchema, ...rest }) =>
      tool({ ...rest, input: z.fromJSONSchema(inputSchema) }),
    ),
    output: z.fromJSONSchema(data.output.schema),
  });
  const belay = new Belay({ data: join(folder, 'data'), config: configOf(modelUrl) });
  let last;
  return {
    async refund(id) {
      last = await belay.run(agent, workload.inputOf(id), { id });
      return last.output;
    },
    caughtUp: (modelCalls) =>
      untilCaughtUp(modelCalls, { trace: () => belay.trace(last.run), spend: () => belay.spend() }),
    stop: () => belay.close(),
  };
}
