import { ignoring } from '@belay/durable/tables';
import {
  cancel,
  CANCELLED,
  completed,
  failed,
  refunds,
  says,
  start,
  stray,
} from '../table-steps.mjs';
import { table, toolEnds, toolGives } from '../table-steps.mjs';

const onThread = (agent) => start(agent, { thread: { id: 'chat', whenBusy: 'queue' } });
const MEMORY = {
  history: { hash: 'chapter', tokenBound: 100, turns: 1, isMasked: false },
  spent: { inputTokens: 10, outputTokens: 10, nanos: '10000000' },
  vault: {},
  excerpts: {},
};
const granted = (number) => ({ type: 'thread.granted', number, memory: MEMORY });
const refused = { type: 'thread.refused', message: 'It is busy.' };
const withBlock = start({ contextBlocks: [{ name: 'balance', tool: 'get_balance' }] });
const ASKS_FOR_BLOCK = { type: 'tool.run', job: { tool: 'get_balance', idempotent: true } };

table('a run on a thread', {
  'waits for its turn': {
    when: onThread(),
    then: {
      records: ['run.started', 'thread.waiting'],
      owes: [{ type: 'thread.join', threadId: 'chat' }],
    },
  },
  "asks the model with the thread's history and cap": {
    given: onThread({ thread: { budget: { usd: '1' } } }),
    when: granted(4),
    then: {
      records: ['thread.entered', 'model.requested'],
      owes: [{ call: { history: { hash: 'chapter' } }, thread: { spent: MEMORY.spent } }],
    },
  },
  'hands the thread back with its spend': {
    given: [onThread(), granted(4)],
    when: says('Done.'),
    then: {
      owes: [
        completed('Done.'),
        { type: 'thread.leave', number: 4, memory: { spent: { nanos: '30000000' } } },
      ],
    },
  },
  'fails if the thread refuses it': {
    given: onThread(),
    when: refused,
    then: { records: ['run.ended'], owes: [failed('thread_busy'), 'thread.leave'] },
  },
  'reads no unmasked history if it masks': {
    given: onThread({ pii: true }),
    when: granted(4),
    then: { owes: [failed('thread_conflict'), 'thread.leave'] },
  },
  'leaves the line when it is cancelled': {
    given: onThread(),
    when: cancel,
    then: { owes: [CANCELLED, 'thread.leave'] },
  },
  'gives back a turn that comes after its end': {
    given: [onThread(), cancel],
    when: granted(4),
    then: { records: [], replies: ['thread.leave'] },
  },
  ...ignoring([onThread(), granted(4)], { 'another turn': granted(5), 'a late refusal': refused }),
});

table('a context block', {
  'is computed before the prompt': {
    when: withBlock,
    then: { records: ['run.started', 'context.requested'], owes: [ASKS_FOR_BLOCK] },
  },
  'goes into the prompt': {
    given: withBlock,
    when: toolGives('12 euros'),
    then: {
      records: ['context.returned', 'model.requested'],
      owes: [{ call: { context: expect.stringContaining('12 euros') } }],
    },
  },
  'is computed again for the next turn': {
    given: [withBlock, toolGives('12 euros'), refunds(5)],
    when: toolGives('paid'),
    then: { owes: [ASKS_FOR_BLOCK] },
  },
  'fails the run if it fails': {
    given: withBlock,
    when: toolEnds({ kind: 'failed', message: 'Down.' }),
    then: { owes: [failed('context_failed')] },
  },
  'ends a cancelled run when it returns': {
    given: [withBlock, cancel],
    when: toolGives('12 euros'),
    then: { records: ['run.ended'], owes: [CANCELLED] },
  },
  ...ignoring(withBlock, { "another call's result": stray(toolGives('12 euros')) }),
});
