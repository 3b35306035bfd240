import { tickAfter, wait } from '@belay/durable/tables';
import {
  callOf,
  cancel,
  modelAnswers,
  modelEnds,
  OVER_500,
  replyTo,
  start,
} from '../table-steps.mjs';
import { tableWithCloses as table, toolEnds, toolGives, toolNotes } from '../table-steps.mjs';

// Each answer costs $0.02. A call's worst case is 100 tokens of output at $0.001.
const prices = Array(2).fill({ inputPerMillion: '0', outputPerMillion: '1000' });
const lease = (nanos = '800000000', tokens = 1e6) => ({
  grant: 7,
  lease: { tokens, nanos, prices },
});
const refunds = (amount, more) => modelAnswers({ calls: [callOf(['refund', { amount }])] }, more);
const DRAWN = { via: 'model.call' };
const started = start({ maxOutputTokens: 100, policy: [OVER_500] });
const leased = (hold = lease()) => [started, refunds(5, { hold })];
const drawing = [leased(), toolGives('paid')];
const closes = (calls) => ({
  type: 'hold.close',
  grant: 7,
  charges: Array(calls).fill({ nanos: '20000000' }),
});

table('a run that has no lease', {
  'says how many calls may follow': {
    when: start({ maxTurns: 4 }),
    then: { owes: [{ type: 'hold.request', callsLeft: 3 }] },
  },
  'asks for none if it has no tools': {
    when: start({ tools: [] }),
    then: { owes: [{ type: 'hold.request', callsLeft: 0 }] },
  },
  'closes the hold of each call with its charge': {
    given: started,
    when: refunds(5, { hold: { grant: 7 } }),
    then: { owes: [closes(1), 'tool.run'] },
  },
  'closes any hold of a call that was not made': {
    given: [started, cancel],
    when: modelEnds({ kind: 'interrupted' }),
    then: { owes: [{ type: 'hold.close', grant: 0, charges: [] }, 'results'] },
  },
});

table('a run that has a lease', {
  'keeps it while a tool works, and no longer than its time': {
    given: [started, wait(1000)],
    when: refunds(5, { hold: lease() }),
    then: { owes: ['tool.run'], dueIn: 4000 },
  },
  'sends its next call straight to the router, with only what is new': {
    given: leased(),
    when: toolGives('paid'),
    then: {
      records: ['tool.finished', { type: 'model.requested', isDrawn: true }],
      owes: [
        {
          type: 'model.call',
          grant: { number: 7, worstCase: { nanos: '100000000' } },
          call: { known: 2, transcript: { entries: [{ role: 'assistant' }, { role: 'tool' }] } },
        },
      ],
    },
  },
  'sends the whole transcript to a router that lacks it': {
    given: drawing,
    when: replyTo('model.call', { type: 'transcript.missing', grant: { number: 7 } }),
    then: {
      records: [],
      replies: [
        {
          type: 'model.call',
          call: { known: undefined, transcript: { entries: Array(4).fill({}) } },
        },
      ],
    },
  },
  'draws on its last nano': {
    given: leased(lease('120000000')),
    when: toolGives('paid'),
    then: { owes: ['model.call'] },
  },
  'asks anew for a call that costs more than is left': {
    given: leased(lease('119999999')),
    when: toolGives('paid'),
    then: { owes: [closes(1), 'hold.request'] },
  },
  'asks anew for a call of more tokens than are left': {
    given: leased(lease(undefined, 200)),
    when: toolGives('paid'),
    then: { owes: [closes(1), 'hold.request'] },
  },
  'asks anew for the rest of its chain': {
    given: drawing,
    when: modelEnds(
      { kind: 'unanswered' },
      { ...DRAWN, attempts: [{ model: 'primary', result: 'lost' }] },
    ),
    then: { owes: [closes(1), { type: 'hold.request', call: { models: ['fallback'] } }] },
  },
  'asks anew once its time is up': {
    given: [leased(), wait(5000)],
    when: toolGives('paid'),
    then: { owes: [closes(1), 'hold.request'] },
  },
});

table('a run returns its lease with all its charges', {
  'when it ends': {
    given: drawing,
    when: modelAnswers({ text: 'Done.' }, DRAWN),
    then: { owes: [closes(2), 'results'] },
  },
  'when it is cancelled': {
    given: [leased(), cancel],
    when: toolEnds({ kind: 'withdrawn' }),
    then: { owes: [closes(1), 'results'] },
  },
  'when it waits for a person': {
    given: drawing,
    when: refunds(4000, DRAWN),
    then: { owes: [closes(2), 'approval.request'] },
  },
  'when its tool is paused': {
    given: leased(),
    when: toolNotes(1, 'paused'),
    then: { owes: [closes(1), 'tool.run'] },
  },
  'when a tool outlasts it': {
    given: leased(),
    when: tickAfter(5000),
    then: { records: [], owes: [closes(1), 'tool.run'], dueIn: 30_000 },
  },
  'only once a call that outlasts it has ended': {
    given: drawing,
    when: tickAfter(60_000),
    then: { owes: ['model.call'], dueIn: 60_000 },
  },
  'when that call ends': {
    given: [drawing, wait(60_000)],
    when: refunds(6, DRAWN),
    then: { owes: [closes(2), 'tool.run'] },
  },
});
