// The peers' loop as an async workflow, on the runtime inside the program. Each call of the model is a step, as it is for them.
import { join } from 'node:path';
import { converse, openingOf, stepsFor } from './shared/peer.mjs';

const SDK = new URL('../../../dist/esm/libs/sdk/src/index.js', import.meta.url);

export async function start({ folder, modelUrl, workload }) {
  // With either, the SDK would look for a server.
  delete process.env.BELAY_URL;
  delete process.env.BELAY_KEY;
  const { Belay, defineWorkflow } = await import(SDK);
  const steps = Object.entries(stepsFor(modelUrl, workload));
  const refund = defineWorkflow({ name: 'refund' }, async (flow, id) => {
    const durable = steps.map(([name, step]) => [
      name,
      (...args) => flow.step(name, () => step(...args)),
    ]);
    return converse(openingOf(workload, id), Object.fromEntries(durable));
  });
  const belay = new Belay({ data: join(folder, 'data'), config: {} });
  return {
    refund: async (id) => (await belay.run(refund, id, { id })).output,
    stop: () => belay.close(),
  };
}
