import { setImmediate as nextTurn } from 'node:timers/promises';
import { atOnceIfQuiet, Batcher } from './batcher.ts';

function recording() {
  const batches = [];
  const batcher = new Batcher(async (items) => void batches.push(items), atOnceIfQuiet);
  /** Adds each item from an event of its own, all in one turn of the loop. */
  const addInOneTurn = (...items) =>
    Promise.all(items.map((item) => nextTurn().then(() => batcher.add(item))));
  return { batches, batcher, addInOneTurn };
}

it('lets nothing go before the item of a quiet caller', async () => {
  const { batches, addInOneTurn } = recording();
  await addInOneTurn('a', 'b');
  expect(batches).toEqual([['a'], ['b']]);
});

it('gathers the events of a turn while it is busy, and no longer', async () => {
  const { batches, batcher, addInOneTurn } = recording();
  await Promise.all([batcher.add('a'), batcher.add('b')]);
  await addInOneTurn('c', 'd');
  await addInOneTurn('e');
  await addInOneTurn('f', 'g');
  expect(batches).toEqual([['a', 'b'], ['c', 'd'], ['e'], ['f'], ['g']]);
});
