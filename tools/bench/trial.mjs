// Puts one contender through one scenario, and writes the figures to a file.
import { deepEqual, equal } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keepInFlight, startModel } from './load.mjs';
import { outputOf } from './refund.mjs';
import { SCENARIOS, WARM_UP_SECONDS } from './scenarios.mjs';
import { cpuMs, megabytes, privateMegabytesOfNode } from './usage.mjs';
import { WORKLOADS } from './workloads.mjs';

const [name, scenario, folder] = process.argv.slice(2);
const { modelMs, inFlight, warmUpInFlight = inFlight, seconds } = SCENARIOS[scenario];
const workload = WORKLOADS[SCENARIOS[scenario].workload ?? 'short'];

async function timesOfRuns(contender, atOnce, forSeconds) {
  const stopAt = performance.now() + 1000 * forSeconds;
  const times = await keepInFlight(
    atOnce,
    () => performance.now() < stopAt,
    async () => {
      const id = randomUUID();
      deepEqual(await contender.refund(id), outputOf(id));
    },
  );
  return times.sort((a, b) => a - b);
}

async function figuresOf(contender, model) {
  const counted = { without: model.pid };
  const warmRuns = (await timesOfRuns(contender, warmUpInFlight, WARM_UP_SECONDS)).length;
  const [start, cpuAtStart] = [performance.now(), cpuMs(counted)];
  const [sizes, nodeMbByMinute] = [[], []];
  const sampling = setInterval(() => {
    const minute = Math.floor((performance.now() - start) / 60_000);
    sizes.push(megabytes(counted));
    (nodeMbByMinute[minute] ??= []).push(Math.round(privateMegabytesOfNode(counted)));
  }, 2000);
  const times = await timesOfRuns(contender, inFlight, seconds).finally(() =>
    clearInterval(sampling),
  );
  const elapsedMs = performance.now() - start;
  await contender.caughtUp?.(await model.calls());
  const figures = {
    runsPerSecond: (1000 * times.length) / elapsedMs,
    p50Ms: times[Math.floor(0.5 * times.length)],
    p99Ms: times[Math.floor(0.99 * times.length)],
    cpuMsPerRun: (cpuMs(counted) - cpuAtStart) / times.length,
    peakMb: Math.max(...sizes),
    nodeMbByMinute: nodeMbByMinute.map((samples) => Math.max(...samples)),
  };
  equal(
    await model.calls(),
    workload.modelCalls * (warmRuns + times.length),
    `The model was not asked ${workload.modelCalls} times in each run.`,
  );
  return figures;
}

const model = await startModel(modelMs, workload.pieces);
const { start } = await import(`./contenders/${name}.mjs`);
const contender = await start({ folder, modelUrl: model.url, workload });
try {
  writeFileSync(join(folder, 'figures.json'), JSON.stringify(await figuresOf(contender, model)));
} finally {
  await contender.stop();
}
process.exit();
