import 'reflect-metadata';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ResidentWorker } from './resident-worker.ts';

it('keeps to maxConcurrent when one claim fails while another is being written', async () => {
  const job = { isOfSkill: true, leaseSeconds: 30 };
  const waiting = ['fails', 'slow', 'third', 'fourth'];
  const slowWrite = Promise.withResolvers();
  let onChange;
  const calls = {
    host: { watch: (watcher) => (onChange = watcher) },
    queued: async ({ limit }) => waiting.splice(0, limit).map((id) => ({ id })),
    async claim({ tenant, id }, { lease }) {
      if (id === 'fails') throw new Error('The store is away.');
      if (id === 'slow') await slowWrite.promise;
      return { state: { tenant, id, job, lease, phase: { at: 'claimed' } } };
    },
    confirmed: async (_tenant, claimed) => claimed,
  };
  const nothing = () => undefined;
  const clock = { token: () => crypto.randomUUID(), steady: () => 0, after: () => nothing };
  let running = 0;
  const skills = { maxConcurrent: 2, perform: () => new Promise(() => running++) };
  const durable = { clock, every: nothing, log: { warn: nothing } };
  new ResidentWorker(durable, calls, {}, {}, skills).onModuleInit();

  const queueOne = () => onChange({ tenant: 't', job, phase: { at: 'queued' } });
  for (const step of [queueOne, queueOne, slowWrite.resolve, queueOne]) {
    step();
    await nextTurn();
  }
  expect(running).toBe(2);
});
