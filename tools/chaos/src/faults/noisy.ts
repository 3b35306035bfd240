import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Belay } from '@belay/sdk';
import { freePort, startChild } from '@belay/servers';
import { LOADS, QUIET, type Work } from '../noise/loads.ts';
import { serveModels } from '../noise/model.ts';
import { setUp } from '../noise/tenant.ts';
import { type Cluster, MEMORY_LIMIT_MB } from '../stack/installation.ts';
import { type Noise, overMemory, p95, slowdowns } from '../verdict/bounds.ts';
import { sleep } from '../waiting.ts';
import type { Scenario } from './scenario.ts';
import { STUCK_MS, type Trial } from './trial.ts';

const NOISE = fileURLToPath(new URL('../noise/main.js', import.meta.url));
const QUIET_RUN_EVERY_MS = 500;
const QUIET_RUN_LIMIT_MS = 60_000;
/** Cold services are slow, which would flatter the times beside a load. */
const [FIRST_WARM_UP_MS, WARM_UP_MS] = [20_000, 5000];
const ALONE_MS = 15_000;

type Runner = Awaited<ReturnType<typeof setUp>>;

const noises: Noise[] = [];
const unended: string[] = [];
const noisyPort = await freePort();

/** Starts runs at a steady rate until `over`, so a stall holds up many. One that does not complete takes for ever. */
async function timeRuns(run: Runner, over: Promise<unknown>): Promise<number[]> {
  const times: Promise<number>[] = [];
  const timer = setInterval(() => {
    const start = Date.now();
    const time = run(AbortSignal.timeout(QUIET_RUN_LIMIT_MS)).then(
      ({ status }) => (status === 'completed' ? Date.now() - start : Infinity),
      () => Infinity,
    );
    times.push(time);
  }, QUIET_RUN_EVERY_MS);
  await over.finally(() => clearInterval(timer));
  return Promise.all(times);
}

/** In a new tenant. */
async function makeNoise(trial: Trial<Cluster>, load: string): Promise<void> {
  const { key } = await trial.business.belay.createTenant(load);
  const { process: child, exited } = startChild(process.execPath, [NOISE, load, `${noisyPort}`], {
    env: { BELAY_URL: trial.stack.url, BELAY_KEY: key },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  trial.note(load, 'Noise of');
  const limit = setTimeout(() => child.kill('SIGKILL'), STUCK_MS);
  const [endings] = await Promise.all([child.stdout && text(child.stdout), exited]);
  clearTimeout(limit);
  if (child.exitCode === 0) trial.say(`          Its runs ended as ${endings}`);
  else unended.push(`${load} ${child.signalCode ? 'had not ended in 3 minutes' : 'failed'}`);
}

export const noisy: Scenario<Cluster> = {
  about: 'a tenant with one heavy load after another, beside a quiet one whose runs are timed',
  perSecond: 1,
  runs: 200,
  async config() {
    const quietPort = await freePort();
    const quiet: Record<string, Work> = QUIET;
    await serveModels(quietPort, (model) => (quiet[model] as Work).script);
    // A model for each, since a breaker is shared by all who use its model.
    const modelsAt = (port: number, names: object): [string, object][] =>
      Object.keys(names).map((model) => {
        const baseUrl = `http://127.0.0.1:${port}`;
        return [model, { provider: 'openai-compatible', model, baseUrl, accepts: ['pdf'] }];
      });
    const models = [...modelsAt(quietPort, QUIET), ...modelsAt(noisyPort, LOADS)];
    return { models: Object.fromEntries(models), quotas: {} };
  },
  async disturb(trial, names = Object.keys(LOADS)) {
    const loads = Object.entries(LOADS).filter(([name]) => names.includes(name));
    const { key } = await trial.business.belay.createTenant('quiet');
    const belay = new Belay({ url: trial.stack.url, key });
    const quiet = new Map<string, { run: Runner; aloneMs: number[] }>();
    for (const [name, work] of Object.entries(QUIET)) {
      if (!loads.some(([, { beside = 'plain' }]) => beside === name)) continue;
      const run = await setUp(belay, name, work);
      await timeRuns(run, sleep(quiet.size === 0 ? FIRST_WARM_UP_MS : WARM_UP_MS));
      const aloneMs = await timeRuns(run, sleep(ALONE_MS));
      quiet.set(name, { run, aloneMs });
      trial.figures[`p95 in ms of a quiet ${name} run alone`] = p95(aloneMs);
    }
    for (const [load, { beside = 'plain' }] of loads) {
      const { run, aloneMs } = quiet.get(beside) as { run: Runner; aloneMs: number[] };
      await trial.untilCalm();
      const besideMs = await timeRuns(run, makeNoise(trial, load));
      noises.push({ load, aloneMs, besideMs });
      trial.figures[`p95 in ms of a quiet ${beside} run beside ${load}`] = p95(besideMs);
      trial.say(
        `          The quiet tenant's p95 was ${p95(besideMs)} ms, and ${p95(aloneMs)} alone`,
      );
    }
  },
  judge: async ({ stack }) => ({
    'Each load ends by itself': unended,
    "A quiet tenant's p95 stays within 10 times its own": slowdowns(noises),
    "No process passes the chart's memory limit": overMemory(stack.services, MEMORY_LIMIT_MB),
  }),
};
