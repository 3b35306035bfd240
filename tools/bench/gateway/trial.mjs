// Puts one gateway through each kind of request, and writes the figures to a file.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command } from '../contenders/embedded.mjs';
import { launchBelay, serveRefunds } from '../contenders/shared/belay.mjs';
import { keepInFlight, startModel } from '../load.mjs';
import { CALLS_OF_THE_MODEL, inputOf } from '../refund.mjs';
import { cpuMs } from '../usage.mjs';
import { linesOf, WORKLOADS } from '../workloads.mjs';
import { agentOn } from './agent.mjs';
import { GATEWAYS } from './gateways.mjs';

const [name, , folder] = process.argv.slice(2);
const [IN_FLIGHT, PIECES, GAP_MS] = [50, 20, 10];
const LETTER = linesOf(100_000, (n) => `On day ${n} the parcel was at depot ${(n * 37) % 101}.`);
const SIZES = { small: inputOf, '100 KB': (id) => `${id}\n${LETTER}\n${inputOf(id)}` };

function during(seconds, inFlight, refund) {
  const stopAt = performance.now() + 1000 * seconds;
  return keepInFlight(
    inFlight,
    () => performance.now() < stopAt,
    () => refund(randomUUID()),
  );
}

async function underLoad({ pid }, refund, warmUpSeconds) {
  await during(warmUpSeconds, IN_FLIGHT, refund);
  const [start, cpuAtStart] = [performance.now(), pid && cpuMs({ of: pid })];
  const requests = CALLS_OF_THE_MODEL * (await during(6, IN_FLIGHT, refund)).length;
  return {
    requestsPerSecond: (1000 * requests) / (performance.now() - start),
    ...(pid && { cpuMsPerRequest: (cpuMs({ of: pid }) - cpuAtStart) / requests }),
  };
}

async function firstTokenMs(gateway, kind) {
  const times = [];
  await model.pause(kind.stream ? GAP_MS : 0);
  await during(
    3,
    1,
    agentOn(gateway, kind, (ms) => times.push(ms)),
  );
  await model.pause(0);
  return times.sort((a, b) => a - b)[times.length >> 1];
}

/** The same refund as a run of Belay's own, whose turns are the measure of a request. */
async function native(setting) {
  const belay = await launchBelay(command, setting);
  const start = await serveRefunds(belay.admin, belay.stopped, WORKLOADS.short);
  for (const [size, inputOf] of Object.entries(SIZES)) {
    const refund = (id) => start(id, { input: inputOf(id) });
    rows[size] = await underLoad(belay, refund, size === 'small' ? 10 : 2);
  }
  await belay.stop();
}

async function through(gateway) {
  for (const [size, inputOf] of Object.entries(SIZES))
    for (const stream of [false, true]) {
      const kind = { stream, inputOf };
      const warmUpSeconds = Object.keys(rows).length === 0 ? 10 : 2;
      rows[stream ? `${size}, streamed` : size] = {
        ...(await underLoad(gateway, agentOn(gateway, kind), warmUpSeconds)),
        firstTokenMs: await firstTokenMs(gateway, kind),
      };
    }
  await gateway.stop();
}

const rows = {};
const model = await startModel(0, PIECES);
const setting = { folder: mkdtempSync(join(folder, 'data-')), modelUrl: model.url };
await (name === 'native' ? native(setting) : through(await GATEWAYS[name](setting)));
writeFileSync(join(folder, 'figures.json'), JSON.stringify(rows));
process.exit();
