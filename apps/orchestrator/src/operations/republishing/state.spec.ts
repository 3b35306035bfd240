import { advanced, claimed, looked, ordered } from './state.ts';

const HOUR = 3_600_000;
const mark = { at: 9 * HOUR, counts: [5, 3] };
const fresh = { at: 10 * HOUR, counts: [6, 3] };
const watched = { mark, readUpTo: 4 * HOUR };
const order = { id: 'a', cause: 'operator', since: HOUR, startedAt: 2 * HOUR };
const busy = ordered(watched, order);
const doneAt = (finishedAt) => ({ ...busy, job: { ...busy.job, finishedAt } });

it.each([
  ['a first look', {}, [], true, 10, undefined],
  ['a collector that keeps up', watched, [5, 3], true, 9, undefined],
  ['a collector that is away', watched, [5, 3], false, 4, undefined],
  ['old messages that expired', watched, [6, 3], true, 9, undefined],
  ['the loss of every topic', watched, [0, 0], true, 4, 3],
  ['the loss of one', watched, [5, 2], true, 4, 3],
  ['an open job', busy, [5, 3], true, 4, 1],
  ['a loss during a job', busy, [0, 0], true, 4, 1],
  ['a job that ended after the mark', doneAt(9.5 * HOUR), [5, 3], true, 4, 1],
  ['a job that ended before it', doneAt(8 * HOUR), [5, 3], true, 9, 1],
  ['a loss after a job', doneAt(8 * HOUR), [0, 0], true, 4, 3],
])('%s', (_name, state, counts, isRead, readUpTo, since) => {
  const next = looked(state, { counts, isRead, fresh }, 'b');
  expect([next.mark, next.readUpTo, next.job?.since]).toEqual([
    fresh,
    readUpTo * HOUR,
    since && since * HOUR,
  ]);
});

it('writes nothing while Belay is idle', () => {
  const idle = { mark, readUpTo: mark.at };
  const look = { counts: mark.counts, isRead: true, fresh: { ...mark, at: fresh.at } };
  expect(looked(idle, look, 'b')).toBe(idle);
});

it('gives a job to one replica, and to the next where that one stopped', () => {
  const mine = claimed(busy, 0);
  const page = { after: { tenant: 't', id: 'r' }, runs: 2, unreadable: 1 };
  const further = advanced(mine, mine.job, page, 1000);
  expect(claimed(further, 15_999)).toBe(further);
  expect(claimed(further, 16_000).job).toMatchObject({ ...page, leaseUntil: 31_000 });
  expect(advanced(further, mine.job, page, 2000)).toBe(further);

  const anew = ordered(mine, { ...order, id: 'b' });
  expect(advanced(anew, mine.job, page, 2000)).toBe(anew);
  const done = advanced(further, further.job, { runs: 0, unreadable: 0 }, 3000);
  expect(done.job).toMatchObject({ runs: 2, finishedAt: 3000 });
  expect(claimed(done, HOUR)).toBe(done);
});
