import { EMPTY_TALLY } from '@belay/messages';
import { batchMachine } from './batch-machine.ts';
import { viewOf } from './batch-view.ts';

const KEY = { tenant: 't', id: 'b' };
const by = { actor: { name: 'ana', via: 'key' } };
const CREATE = {
  type: 'create',
  id: 'b',
  digest: 'd',
  fields: { agent: 'a' },
  by,
  runPrefix: 'run-',
  total: 4,
  concurrency: 2,
  budget: { usd: '1' },
};
const INPUTS = {
  all: { type: 'received', count: 4, isHeavy: false },
  some: { type: 'received', count: 3, isHeavy: false },
  retry: { type: 'retry', by },
  cancel: { type: 'cancel', by: by.actor },
  tick: { type: 'tick' },
};
const NEWS = { '+': 'completed', '!': 'failed', '?': 'waiting', '>': 'running' };

/**
 * A word is an input, or a step. In a step, `0+` is news that the run of input 0 has completed, and `!`, `?` and `>` that
 * it has failed, waits or runs. `.` has no news, `full` meets the tenant's quota, and `late` repeats the step before.
 */
function after(words) {
  const items = new Map();
  let batch, last;
  const give = (input) =>
    (batch = batchMachine.decide(batch, input, { ...KEY, now: 0 }, {})[0] ?? batch);
  give(CREATE);
  for (const word of words.split(' ')) {
    if (INPUTS[word] || word === 'late') {
      give(INPUTS[word] ?? last);
      continue;
    }
    for (const item of batch.unsaved) items.set(item.index, item);
    const looks = [...word.matchAll(/(\d)(.)/g)].map(([, index, mark]) => {
      const item = items.get(Number(index));
      const spent = { ...EMPTY_TALLY, nanos: mark === '?' ? '10000000' : '30000000' };
      return { item, seen: { runId: item.runId, status: NEWS[mark], spent } };
    });
    const failures = [...items.values()].filter(
      ({ status, index }) => status === 'failed' && index > batch.retry?.after,
    );
    last = {
      type: 'step',
      revision: batch.revision,
      looks,
      failures,
      share: word === 'full' ? 0 : 9,
    };
    give(last);
  }
  const { status, counts, usage } = viewOf(batch);
  const started = batch.unsaved.flatMap((item) => (item.status === 'running' ? item.index : []));
  const counted = Object.entries(counts).flatMap(([name, count]) =>
    count ? `${count} ${name}` : [],
  );
  const next =
    batchMachine.owed(batch, KEY).length > 0 ? 'step' : (batchMachine.dueAt(batch, 0) ?? 'rest');
  return [status, counted.join(', '), usage.costUsd, started, next];
}

it.each([
  ['some .', 'receiving', '4 open', '0.00', [], 'rest'],
  ['all', 'running', '4 open', '0.00', [], 'step'],
  ['all .', 'running', '4 open', '0.00', [0, 1], 'step'],
  ['all . .', 'running', '4 open', '0.00', [], 30_000],
  ['all . . tick', 'running', '4 open', '0.00', [], 'step'],
  ['all full', 'running', '4 open', '0.00', [], 1000],
  ['all full tick .', 'running', '4 open', '0.00', [0, 1], 'step'],
  ['all . 0+ late', 'running', '3 open, 1 completed', '0.03', [2], 'step'],
  ['all . 0+ 0+', 'running', '3 open, 1 completed', '0.03', [], 30_000],
  ['all . 0?1?', 'running', '4 open, 2 waiting', '0.02', [2, 3], 'step'],
  // One that goes on after its wait takes the next free place.
  ['all . 0? 0> 1+', 'running', '3 open, 1 completed', '0.06', [], 'step'],
  ['all . 0?1+ 2+3+ .', 'waiting', '1 open, 3 completed, 1 waiting', '0.10', [], 30_000],
  ['all . 0!1+ 2!3! .', 'ended', '1 completed, 3 failed', '0.12', [], 'rest'],
  ['all . 0!1+ 2!3! . retry', 'running', '3 open, 1 completed', '0.12', [], 'step'],
  ['all . 0!1+ 2!3! retry retry .', 'running', '3 open, 1 completed', '0.12', [0, 2], 'step'],
  // What fails again waits for the next retry.
  ['all . 0!1+ 2!3! retry . 0!2!', 'running', '1 open, 1 completed, 2 failed', '0.12', [3], 'step'],
  ['all . 0!1+ 2!3! retry . 0!2! retry .', 'running', '3 open, 1 completed', '0.12', [0], 'step'],
  // Somebody has resumed it by hand.
  ['all . 0!1+ 2+3+ retry 0+', 'ended', '4 completed', '0.12', [], 'step'],
  ['all . cancel', 'running', '2 open, 2 cancelled', '0.00', [0, 1], 'step'],
  ['all . cancel 0+1! .', 'cancelled', '1 completed, 1 failed, 2 cancelled', '0.06', [], 'rest'],
  ['some cancel .', 'cancelled', '4 cancelled', '0.00', [], 'rest'],
  ['all . 0+1+ 2+3! . cancel', 'ended', '3 completed, 1 failed', '0.12', [], 'rest'],
])('after "%s" a batch is %s, with %s', (words, ...wanted) => {
  expect(after(words)).toEqual(wanted);
});
