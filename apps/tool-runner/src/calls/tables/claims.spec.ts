import { ignoring, tickAfter, wait } from '@belay/durable/tables';
import { claim, deny, erase, finished, heartbeat, inquire, knowledgeReports } from './steps.mjs';
import { LEASE_MS, notice, PAID, run, settle, table, UNCLAIMED_MS, withdraw } from './steps.mjs';

const claimed = [run(), claim()];
const paid = [claimed, settle()];

table('a tool call that has no row', {
  'is queued for a worker': {
    when: run(),
    then: { records: ['queued'], owes: [], replies: [], dueIn: UNCLAIMED_MS },
  },
  ...ignoring([], {
    'a claim': claim(),
    'a heartbeat': heartbeat(),
    'a result': settle(),
    'a report': knowledgeReports,
    'an inquiry': inquire,
    'an erasure': erase,
    'a tick': tickAfter(0),
  }),
});

table('a queued tool call', {
  'goes to the worker that claims it, under a lease': {
    given: run(),
    when: claim(),
    then: { records: [{ type: 'claimed', attempts: 1 }], owes: [], dueIn: LEASE_MS },
  },
  'is reported when nobody has claimed it for long': {
    given: run(),
    when: tickAfter(UNCLAIMED_MS),
    then: { records: ['queued'], owes: [{ topic: 'notices' }], dueIn: null },
  },
  'can still be claimed after that': {
    given: [run(), tickAfter(UNCLAIMED_MS)],
    when: claim(),
    then: { records: ['claimed'], owes: [] },
  },
  ...ignoring(run(), {
    'a command with other arguments': run({ arguments: { amount: 1 } }),
    'a heartbeat': heartbeat(),
    'a result': settle(),
    'a report': knowledgeReports,
    'a denial': deny,
    'an inquiry': inquire,
    'an erasure': erase,
    'an early tick': tickAfter(UNCLAIMED_MS - 1),
  }),
});

table('a claimed tool call', {
  'gets a whole lease at each heartbeat': {
    given: [claimed, wait(20_000)],
    when: heartbeat(),
    then: { records: ['claimed'], dueIn: LEASE_MS },
    twice: { owes: [], dueIn: LEASE_MS },
  },
  "gives the run its result, and the worker's time alone": {
    given: [run(), wait(5000), claim(), wait(2000)],
    when: settle(),
    then: { records: ['closed'], owes: [{ ...PAID, activeMs: 2000 }], dueIn: null },
  },
  'passes on a changed state': {
    given: claimed,
    when: settle({ result: 'paid', state: { refunds: 1 } }),
    then: { owes: [finished({ kind: 'succeeded', state: { refunds: 1 } })] },
  },
  'gives the run a failure that the tool is sure of': {
    given: claimed,
    when: settle({ error: { message: 'No such order.' } }),
    then: { records: ['closed'], owes: [finished({ kind: 'failed', message: 'No such order.' })] },
  },
  'tells the run when its time is up, and keeps the lease': {
    given: [run({ activeMsLeft: 5000 }), claim()],
    when: tickAfter(5000),
    then: { records: ['claimed'], owes: [notice('out_of_time')], dueIn: LEASE_MS - 5000 },
  },
  ...ignoring(claimed, {
    "a second worker's claim": claim('second'),
    "another lease's heartbeat": heartbeat('second'),
    "another lease's result": settle({ result: 'forged' }, 'second'),
    'its command again': run(),
    'a denial': deny,
    'an inquiry': inquire,
    'an erasure': erase,
    'an early tick': tickAfter(LEASE_MS - 1),
  }),
});

table('a closed tool call', {
  'answers its command with the stored result': {
    given: paid,
    when: run(),
    then: { records: [], replies: [PAID] },
  },
  'answers a withdrawal with the stored result': {
    given: paid,
    when: withdraw,
    then: { records: [], replies: [PAID] },
  },
  'loses its result to an erasure': {
    given: paid,
    when: erase,
    then: { records: [{ type: 'closed', job: null }], owes: [finished('unknown')] },
    twice: { owes: [finished('unknown')] },
  },
  'is not queued again once it is erased': {
    given: [paid, erase],
    when: run(),
    then: { records: [], replies: [finished('unknown')] },
  },
  ...ignoring(paid, {
    'a claim': claim('second'),
    'a heartbeat': heartbeat(),
    'another result': settle({ result: 'paid again' }),
    'a report': knowledgeReports,
    'a denial': deny,
    'a tick': tickAfter(LEASE_MS),
  }),
});
