import { ignoring, tickAfter } from '@belay/durable/tables';
import { claim, finished, PAID, QUESTION, run, settle, table, withdraw } from './steps.mjs';

const settles = (outcome) => ({ type: 'settle', settlement: { lease: 'first', ...outcome } });
const defers = settles({ later: { timeoutSeconds: 60 } });
const later = (job) => [run(job), claim(), defers];
const noticed = (kind) => [{ type: 'tool.notice', number: 1, notice: { kind } }];

table('a call that finishes later', {
  'tells its run, and needs no heartbeat': {
    given: [run(), claim()],
    when: defers,
    then: { records: ['later'], owes: noticed('later'), dueIn: 60_000 },
  },
  'takes its result': { given: later(), when: settle(), then: { owes: [PAID] } },
  'goes to a person at its deadline, even if it is idempotent': {
    given: later({ idempotent: true }),
    when: tickAfter(60_000),
    then: { records: ['unknown'], owes: QUESTION },
  },
  'fails at its deadline if it only reads': {
    given: later({ readOnly: true }),
    when: tickAfter(60_000),
    then: { owes: [finished('failed')] },
  },
  'is unknown once it is withdrawn': {
    given: later(),
    when: withdraw,
    then: { owes: [finished('unknown')] },
  },
  ...ignoring(later(), { 'a claim': claim('second'), 'an early tick': tickAfter(59_000) }),
});

const declines = settles({ error: { message: 'Step 2 differs.', declined: true } });
const body = [run({ readOnly: true, replay: { isBody: true } }), claim()];

table("a workflow's call that other code has declined", {
  'tells its run, and waits': {
    given: body,
    when: declines,
    then: { records: ['backoff'], owes: noticed('old_code'), dueIn: 100 },
  },
  'is offered again for ever, and its run is told once': {
    given: [body, declines, tickAfter(86_400_000), claim()],
    when: declines,
    then: { owes: noticed('old_code'), dueIn: 30_000 },
  },
});
