import 'reflect-metadata';
import { Config } from '@belay/config';
import { Durable, systemClock } from '@belay/durable';
import { Store } from '@belay/store';
import { MemoryStore } from '@belay/store/simulation';
import { createLog } from '@belay/telemetry';
import { ListsController } from './lists.controller.ts';
import { RunIndex } from '../../core/lists/run-index.ts';

it('cancels by filter a run whose listing was still under way', async () => {
  const timers = [];
  const clock = { ...systemClock, after: (_ms, task) => (timers.push(task), () => undefined) };
  const [store, log] = [new Store(new MemoryStore()), createLog('test', 'silent')];
  const index = new RunIndex(
    new Durable({ store, clock, log, send: async () => {} }),
    Config.of({}),
  );
  const runs = { cancel: async (_caller, id) => ({ id, ending: { status: 'cancelled' } }) };
  timers.length = 0;

  const cancelled = new ListsController(index, runs).cancel({ tenant: 't' }, { limit: 9 });
  const run = {
    id: 'new',
    agent: 'a',
    user: null,
    labels: {},
    status: 'running',
    createdAt: '2026-01-01T00:00:00Z',
  };
  await index.note([{ tenant: 't', id: 'listing', body: { revision: 1, run } }]);
  timers[0]();
  expect((await cancelled).items).toEqual([{ id: 'new' }]);
});
