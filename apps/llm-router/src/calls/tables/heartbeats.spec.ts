import { ignoring, tablesOf, tickAfter, wait } from '@belay/durable/tables';
import { heartbeatMachine, mayBeOpen } from '../heartbeat-machine.ts';

/** For a process that started at that time. */
const tableSince = (startedAt) =>
  tablesOf(heartbeatMachine(startedAt), {
    key: { tenant: 'acme', id: 'one' },
    nameOf: ({ status }) => status,
  });
const table = tableSince(0);

const beatAs =
  (status) =>
  ({ now }) => ({ type: 'beat', status, at: now, open: ['model_1'] });
const beat = beatAs('alive');
const LOST = {
  records: ['lost'],
  owes: [{ type: 'router.lost', id: 'one', open: ['model_1'] }],
  dueIn: null,
};
const RENEWED = { then: { records: ['alive'], owes: [], dueIn: 10_000 }, twice: { dueIn: 10_000 } };
const afterOutage = [beat, tickAfter(60_000)];

table("a router's heartbeat", {
  'holds until its last millisecond': {
    given: beat,
    when: tickAfter(9999),
    then: { records: [], dueIn: 1 },
  },
  'starts again at each beat': { given: [beat, wait(4000)], when: beat, ...RENEWED },
  'gives up its calls when it lapses': { given: beat, when: tickAfter(10_000), then: LOST },
  'lives again if its router was only frozen': {
    given: [beat, tickAfter(10_000)],
    when: beat,
    ...RENEWED,
  },
  ...ignoring([beat, beatAs('idle')], { 'time, once its router is idle': tickAfter(60_000) }),
});

table('a heartbeat that ran out during an outage', {
  'gives its router time to renew it': {
    given: beat,
    when: tickAfter(11_001),
    then: { records: ['alive'], owes: [], dueIn: 8000 },
  },
  'has a whole lease again once it is renewed': { given: afterOutage, when: beat, ...RENEWED },
  'lapses if its router stays silent, though the sweeper is a little late': {
    given: afterOutage,
    when: tickAfter(12_000),
    then: LOST,
  },
  'waits again after a second outage': {
    given: afterOutage,
    when: tickAfter(60_000),
    then: { records: ['alive'], dueIn: 8000 },
  },
});

tableSince(Infinity)('a heartbeat that is older than the process', {
  'lapses at once, however late the tick': { given: beat, when: tickAfter(60_000), then: LOST },
});

it.each([
  ['lists it', { status: 'alive', at: 9, open: ['call'] }, true],
  ['is older than its claim', { status: 'alive', at: 5, open: [] }, true],
  ['is later and leaves it out', { status: 'alive', at: 9, open: [] }, false],
  ['is lost', { status: 'lost', at: 9, open: ['call'] }, false],
  ['is missing', undefined, false],
])('knows whether a call may be open, if the heartbeat %s', (_how, heartbeat, isOpen) =>
  expect(mayBeOpen({ id: 'call', claimedAt: 5 }, heartbeat)).toBe(isOpen),
);
