import { z } from 'zod';

// What the programs beside this file share. None of them imports Belay.

export const { URL_OF_BELAY: url, KEY: apiKey } = process.env;
/** So short that each client has to ask again by itself. */
export const headers = { 'Belay-Wait': '1' };
export const maxRetries = 60;
export const refund = {
  name: 'refund',
  description: 'Pays.',
  schema: z.object({ amount: z.number() }),
};

/** Runs the agent on each model of the command line, and prints what came of it. */
export async function report(runAgent) {
  for (const model of process.argv.slice(2)) {
    const paid = [];
    const pay = async ({ amount }) => (paid.push(amount), 'paid');
    const outcome = await runAgent(model, pay).then(
      (text) => ({ text }),
      (error) => ({
        error: error.constructor.name,
        status: error.status ?? error.statusCode,
        code: error.code ?? (error.error ?? JSON.parse(error.responseBody ?? '{}')).error?.code,
      }),
    );
    console.log(JSON.stringify({ paid, ...outcome }));
  }
}
