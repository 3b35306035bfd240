import { ignoring, tickAfter, withFacts } from '@belay/durable/tables';
import { ANN, asksModels, cancel, CANCELLED, completed, failed, refunds } from './table-steps.mjs';
import { says, start, table } from './table-steps.mjs';

const refusal = {
  type: 'start',
  first: {
    type: 'run.refused',
    head: start().first.head,
    error: { code: 'agent_not_found', message: 'There is no such agent.' },
  },
};
const inquiry = { type: 'run.inquire', id: 'run', runId: 'run' };
const done = [start(), says('Done.')];

const parent = {
  commandId: 'call_above',
  bonds: [{ runId: 'above', agent: 'lead', policy: [], cap: { usd: '1' } }],
  maxDepth: 3,
};
const child = start({}, { parent });
const reports = (outcome) => ({ type: 'child.report', id: 'call_above', runId: 'above', outcome });

table('a run that has not started', {
  'asks for a hold on its first model call': {
    when: start({ budget: { usd: '2' } }, { user: 'bob' }),
    then: {
      records: ['run.started', 'model.requested'],
      owes: [{ ...asksModels('primary', 'fallback'), user: 'bob', cap: { usd: '2' } }],
      replies: [],
      dueIn: 30_000,
    },
  },
  "takes the lower of the agent's cap and the caller's": {
    when: start({ budget: { usd: '2', tokens: 100 } }, { budget: { usd: '1', tokens: 900 } }),
    then: { owes: [{ cap: { usd: '1', tokens: 100 } }] },
  },
  'has a result even if it is refused': {
    when: refusal,
    then: { records: ['run.refused'], owes: [failed('agent_not_found')], dueIn: null },
  },
  "fails if the tenant's policy allows none of its models": {
    given: withFacts({ policy: { rules: [], models: ['other'] } }),
    when: start(),
    then: { records: ['run.started', 'run.ended'], owes: [failed('model_not_allowed')] },
  },
  'tells its calls how many restores came before it': {
    given: [withFacts({ restores: 2 }), start(), withFacts({ restores: 3 })],
    when: refunds(5),
    then: { owes: [{ type: 'tool.run', job: { restores: 2 } }] },
  },
  ...ignoring([], {
    'a cancel': cancel,
    'a tick': tickAfter(0),
    'an inquiry': inquiry,
    "a tool's result": { type: 'tool.finished', id: 'call', outcome: { kind: 'withdrawn' } },
  }),
});

table('a run that has started', {
  'refuses another request under its id': {
    given: start(),
    when: start({}, { digest: 'of another request' }),
    then: { refuses: 'conflict' },
  },
  'keeps the definition that it began with': {
    given: start(),
    when: start({ models: ['newer'] }),
    then: { records: [], owes: [asksModels('primary', 'fallback')] },
  },
  'lists itself on an inquiry': {
    given: start(),
    when: inquiry,
    then: { records: [], replies: [{ topic: 'listings' }] },
  },
  'repeats its command after a silence, with longer pauses': {
    given: start(),
    when: tickAfter(120_000),
    then: { records: [], owes: ['hold.request'], dueIn: 120_000 },
  },
});

table('a run that has ended', {
  'does not start again': {
    given: done,
    when: start(),
    then: { records: [], owes: [completed('Done.')], dueIn: null },
  },
  'refuses another request under its id': {
    given: done,
    when: start({}, { digest: 'of another request' }),
    then: { refuses: 'conflict' },
  },
  ...ignoring(done, {
    'a cancel': cancel,
    'another answer': says('Something else.'),
    'a proposed call': refunds(5),
    'a tick': tickAfter(60_000),
  }),
});

table('a child run', {
  "is held to its parent's cap": {
    when: child,
    then: { owes: [{ type: 'hold.request', teams: [{ runId: 'above', cap: { usd: '1' } }] }] },
  },
  'reports its answer to the call above': {
    given: child,
    when: says('Done.'),
    then: { owes: [completed('Done.'), reports({ kind: 'succeeded', result: 'Done.' })] },
  },
  'reports again when it is started again': {
    given: [child, says('Done.')],
    when: child,
    then: { records: [], replies: [reports({ kind: 'succeeded' })] },
  },
  'calls no model if its cancel is all that it gets': {
    when: { ...child, cancelledBy: { ...ANN, via: 'run' } },
    then: {
      records: ['run.started', 'run.ended'],
      owes: [CANCELLED, reports({ kind: 'withdrawn' })],
    },
  },
});
