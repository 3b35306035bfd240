import type { ModelAttempt, ModelHealth } from '@belay/messages';
import {
  type Agent,
  type Belay,
  defineAgent,
  RunFailedError,
  RunTimeoutError,
  tool,
} from '@belay/sdk';
import PQueue from 'p-queue';
import { z } from 'zod';
import { failureOf } from '../failures.ts';
import { usageLine } from '../terminal/formats.ts';
import { type Check, check } from './check.ts';
import { type Trial, verdictsOf } from './live-verdicts.ts';

const MAX_SECONDS = 120;
const MODELS_AT_ONCE = 4;
const CODE = 'OSL-47';

const lookUpCode = tool({
  name: 'belay_doctor_code',
  description: 'Gives the code of a city.',
  input: z.object({ city: z.string() }),
  readOnly: true,
  run: () => ({ code: CODE }),
});

const SETTINGS = {
  name: 'belay-doctor',
  maxTurns: 4,
  maxActiveSeconds: MAX_SECONDS,
  waitForModelsSeconds: 0,
};

function agentFor(model: string, isPlain: boolean): Agent {
  if (isPlain) return defineAgent({ ...SETTINGS, models: [model], instructions: 'Be brief.' });
  return defineAgent({
    ...SETTINGS,
    models: [model],
    instructions: 'Call the tool once, and answer with the code that it gives.',
    tools: [lookUpCode],
    output: z.object({ code: z.string() }),
  });
}

async function trialOf(belay: Belay, model: string, { isPlain = false } = {}): Promise<Trial> {
  const attempts: ModelAttempt[] = [];
  const input = isPlain ? 'Say hello.' : 'What is the code of Oslo?';
  const { run, steps, toolCalls } = await belay
    .run(agentFor(model, isPlain), input, {
      timeoutSeconds: MAX_SECONDS + 30,
      // A tenant's rule may hold the tool, and nobody expects to be asked.
      onApproval: () => ({ decision: 'reject', reason: 'A rule wants an approval for this call.' }),
      onEvent: (event) => event.type === 'model.failed' && attempts.push(...event.data.attempts),
    })
    .catch(async (error: unknown) => {
      if (!(error instanceof RunFailedError || error instanceof RunTimeoutError)) throw error;
      if (!error.run.endedAt) await belay.cancel(error.run.id);
      return error;
    });
  const fault = attempts.at(-1)?.detail ?? run.error?.message ?? `No end in ${MAX_SECONDS} s.`;
  return {
    hasAnswered: steps.length > 0,
    calls: toolCalls.filter((call) => call.tool === lookUpCode.definition.name),
    hasResult: JSON.stringify(run.output ?? '').includes(CODE),
    isComplete: run.status === 'completed',
    code: run.error?.code,
    fault: fault.trim().replace(/(?<![.!?])$/, '.'),
    cost: usageLine(run.usage),
    isPriced: !run.usage.unpricedTokens,
  };
}

async function checkModel(belay: Belay, name: string): Promise<Check[]> {
  const whole = await trialOf(belay, name);
  // A refusal may be of the tool or the schema alone.
  const isRefused = !whole.hasAnswered && whole.code === 'model_request_rejected';
  const plain = isRefused ? await trialOf(belay, name, { isPlain: true }) : whole;
  const checks = verdictsOf(name, whole, plain);
  const { isRetiring, date } = await belay.modelRetirement(name);
  if (!isRetiring) return checks;
  const news = date ? `is switched off on ${date}` : 'is deprecated';
  return [...checks, check('Retiring', 'warn', `${name} ${news}. Name a newer model.`)];
}

const notTried =
  (name: string) =>
  (error: unknown): Check[] => [check('Live', 'fail', `${name}: ${failureOf(error).message}`)];

function whySkipped({ provider, isEmbedder }: ModelHealth): string | undefined {
  if (provider === 'scripted') return 'is a script';
  return isEmbedder ? 'makes embeddings, which this check does not try' : undefined;
}

/** Through the server, so that its own keys, network and settings are what is tried. */
export async function checkLive(belay: Belay, named: string[]): Promise<Check[]> {
  // Without the role worker, a run would be charged and then wait for its tool until the time is up.
  const { roles } = await belay.me();
  if (!roles.includes('admin') && !(roles.includes('developer') && roles.includes('worker')))
    return [check('Live', 'fail', 'This key needs the role admin, or both developer and worker.')];
  const declared = named.length > 0 ? [] : (await belay.models()).items;
  const names = [...named, ...declared.filter((one) => !whySkipped(one)).map(({ name }) => name)];
  const checks = declared
    .filter(whySkipped)
    .map((model) => check('Live', 'skip', `${model.name} ${whySkipped(model)}.`));
  if (names.length === 0) {
    const why = 'No real model is declared. Name one, as in: belay doctor --live ollama/llama3.1';
    return [...checks, check('Live', 'fail', why)];
  }
  const jobs = names.map((name) => () => checkModel(belay, name).catch(notTried(name)));
  return [...checks, ...(await new PQueue({ concurrency: MODELS_AT_ONCE }).addAll(jobs)).flat()];
}
