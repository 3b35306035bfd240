import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

export async function startModel(delayMs, pieces = 0) {
  const model = fork(new URL('model.mjs', import.meta.url), [delayMs, pieces].map(String));
  const [port] = await once(model, 'message');
  async function ask(message) {
    model.send(message);
    return (await once(model, 'message'))[0];
  }
  return {
    pid: model.pid,
    url: `http://127.0.0.1:${port}/v1`,
    calls: () => ask({}),
    /** Sets the time between a stream's first piece and the rest. */
    pause: (gapMs) => ask({ gapMs }),
  };
}

/** Keeps so many of `work` in flight while `goesOn`, and gives the time that each took. */
export async function keepInFlight(inFlight, goesOn, work) {
  const times = [];
  let started = 0;
  async function caller() {
    while (goesOn(started)) {
      const start = performance.now();
      await work(started++);
      times.push(performance.now() - start);
    }
  }
  await Promise.all(Array.from({ length: inFlight }, caller));
  return times;
}

/** Starts so many of `work` at an even rate, however long each takes. */
export async function keepRate(perSecond, times, work) {
  const turns = Array.from({ length: times }, async (_, n) => {
    await sleep((n * 1000) / perSecond);
    await work(n);
  });
  await Promise.all(turns);
}
