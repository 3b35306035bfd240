import { defineWorkflow, tool, ToolError } from '@belay/sdk';
import { z } from 'zod';

/** Pays, but for the amounts in `broken`. */
export function till() {
  const [paid, broken] = [[], new Set()];
  const refund = tool({
    name: 'refund',
    input: z.object({ amount: z.number() }),
    run({ amount }) {
      if (broken.has(amount)) throw new ToolError('The bank is closed.');
      return (paid.push(amount), `paid ${amount}`);
    },
  });
  return { paid, broken, refund };
}

/** Saves it, and serves it from a worker of its own. */
export async function served(t, options, body, errors = []) {
  const flow = defineWorkflow({ name: 'flow', ...options }, body);
  for (const agent of [...flow.team, flow]) await t.belay.saveAgent(agent);
  const worker = t.serve(flow.tools, { onError: (error) => errors.push(error.message) });
  return { worker, name: flow.name };
}

export const endOf = async (t, run) => {
  const { output, error } = await t.end(run);
  return error?.message ?? output;
};

export async function answer(t, run, value) {
  const { questionId } = await t.waitFor(run, 'question');
  await t.belay.answer(run.id, questionId, value);
}
