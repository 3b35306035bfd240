import { ignoring, tickAfter } from '@belay/durable/tables';
import { claim, finished, lapse, notice, operator, PAID, pause, QUESTION } from './steps.mjs';
import { restore, rule, run, settle, table, unpause, withdraw } from './steps.mjs';

const retried = [run(), claim(), lapse, operator('retry')];

table('a pause', {
  'holds a new call': {
    given: pause(),
    when: run(),
    then: { records: ['paused'], owes: [notice('paused')] },
  },
  'holds a queued call at its claim': {
    given: [run(), pause({ tool: 'refund' })],
    when: claim(),
    then: { records: ['paused'], owes: [notice('paused')] },
  },
  "holds a call of the paused agent's child": {
    given: pause({ agent: 'lead' }),
    when: run({ via: [{ runId: 'above', agent: 'lead' }] }),
    then: { records: ['paused'] },
  },
  "leaves another tool's call alone": {
    given: [run(), pause({ tool: 'lookup' })],
    when: claim(),
    then: { records: ['claimed'] },
  },
  'lets a worker finish': {
    given: [run(), claim(), pause()],
    when: settle(),
    then: { owes: [PAID] },
  },
  'frees its calls once it is lifted': {
    given: [pause(), run(), unpause],
    when: tickAfter(1000),
    then: { records: ['queued'], owes: [notice('unpaused')] },
  },
  ...ignoring([pause(), run()], { 'a claim': claim(), 'a tick': tickAfter(1000) }),
});

table('a tenant rule that is newer than a tool call', {
  'denies it at the claim': {
    given: [run(), rule('deny')],
    when: claim(),
    then: { records: ['closed'], owes: [finished({ kind: 'refused', code: 'denied' })] },
  },
  'sends it back for approval': {
    given: [run(), rule('require_approval')],
    when: claim(),
    then: {
      records: ['closed'],
      owes: [finished({ kind: 'needs_approval', by: [{ rule: 'new' }] })],
    },
  },
  'lets it pass if its arguments do not match': {
    given: [run(), rule('deny', { when: 'args.amount > 1000' })],
    when: claim(),
    then: { records: ['claimed'] },
  },
  'does not call a lost call denied, since it may have happened': {
    given: [retried, rule('deny')],
    when: claim('second'),
    then: { records: ['unknown'], owes: QUESTION },
  },
  'asks no approval for a retry': {
    given: [retried, rule('require_approval')],
    when: claim('second'),
    then: { records: ['claimed'] },
  },
});

table('after a restore, a tool call', {
  'that was queued goes to an operator, and to no worker': {
    given: [run(), restore],
    when: claim(),
    then: { records: ['unknown'], owes: QUESTION },
  },
  'of a restored run goes to an operator as it arrives': {
    given: restore,
    when: run(),
    then: { records: ['unknown'], owes: QUESTION },
  },
  "is handed out on the operator's word": {
    given: [restore, run(), operator('retry')],
    when: claim(),
    then: { records: ['claimed'] },
  },
  'whose lease lapses is asked about only once': {
    given: [run(), claim(), restore, lapse],
    when: operator('retry'),
    then: { records: ['queued'] },
  },
  'of a later run is queued': {
    given: restore,
    when: run({ restores: 1 }),
    then: { records: ['queued'] },
  },
  'that is idempotent is handed out': {
    given: [run({ idempotent: true }), restore],
    when: claim(),
    then: { records: ['claimed'] },
  },
  'is withdrawn with no question': {
    given: [run(), restore],
    when: withdraw,
    then: { records: ['closed'], owes: ['tool.finished'] },
  },
});
