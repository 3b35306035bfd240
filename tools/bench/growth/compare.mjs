import { deepEqual } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchBelay } from '../contenders/shared/belay.mjs';
import { keepInFlight, keepRate } from '../load.mjs';
import { CALLS_OF_THE_MODEL, outputOf } from '../refund.mjs';
import { cpuMs } from '../usage.mjs';
import { DIMENSIONS } from './dimensions.mjs';

const [WARM_UP_ROUNDS, ROUNDS] = [2, 3];
const TURNS_IN_A_BURST = 5000;
const SECONDS_AT_A_RATE = 15;
/** Spans and audit records trail their runs. */
const TRAILING_MS = 1000;

async function cpuMsPerTurn({ belay, run, runs }, model, { inFlight = 200, perSecond }) {
  const [cpuBefore, turnsBefore] = [cpuMs({ of: belay.pid }), await model.calls()];
  async function checkedRun(n) {
    const id = randomUUID();
    deepEqual((await run(id, n)).output, outputOf(id));
  }
  await (perSecond
    ? keepRate(perSecond, perSecond * SECONDS_AT_A_RATE, checkedRun)
    : keepInFlight(inFlight, (started) => started < runs, checkedRun));
  await sleep(TRAILING_MS);
  return (cpuMs({ of: belay.pid }) - cpuBefore) / ((await model.calls()) - turnsBefore);
}

/** The two sizes take turns, so that a machine whose speed drifts treats them alike. */
export async function compareSizes(name, { command: usualCommand, folder, model }) {
  const { sizes, prepare, command = usualCommand, ...load } = DIMENSIONS[name];
  const sides = [];
  try {
    for (const size of sizes) {
      const belay = await launchBelay(command, {
        folder: mkdtempSync(join(folder, `${name}-`)),
        modelUrl: model.url,
        replicas: name.startsWith('replicas') ? size : 1,
      });
      const runs = TURNS_IN_A_BURST / (name === 'turns' ? size : CALLS_OF_THE_MODEL);
      sides.push({ belay, runs, cost: 0 });
      sides.at(-1).run = await prepare(belay, size);
    }
    for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++)
      for (const side of sides) {
        const cost = await cpuMsPerTurn(side, model, load);
        if (round >= 0) side.cost += cost / ROUNDS;
      }
  } finally {
    await Promise.all(sides.map(({ belay }) => belay.stop()));
  }
  const [small, large] = sides.map(({ cost }) => cost);
  return {
    sizes: sizes.join(' and '),
    cpuMsPerTurn: `${small.toFixed(2)} and ${large.toFixed(2)}`,
    ratio: Number((large / small).toFixed(2)),
  };
}
