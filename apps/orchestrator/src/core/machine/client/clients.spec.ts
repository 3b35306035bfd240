import { ignoring, tickAfter } from '@belay/durable/tables';
import { approves, callFails, CANCELLED, completed, OVER_500, pause } from '../table-steps.mjs';
import { ANN, refunds, rejects, says, start, table, toolGives } from '../table-steps.mjs';
import { digestOfMessage } from './digests.ts';

const message = (entry) => ({ entry, digest: digestOfMessage(entry) });
const TOOLS = [{ name: 'refund', inputSchema: { type: 'object' } }];
const QUESTION = message({ role: 'user', text: 'Refund me.' });

const requestOf = (ticket, more) => ({
  ...{ ticket, fingerprint: 'body', by: ANN, maxOutputTokens: 100, follows: 0 },
  ...{ isLive: false, checksSchema: false, keepsOpen: false },
  head: [message({ role: 'system', text: '', tools: TOOLS })],
  history: [QUESTION],
  ...more,
});

function opens(agent, request) {
  const { first } = start({ tools: [], ...agent });
  const definition = { ...first.definition, outside: {} };
  return { type: 'start', first: { ...first, definition }, request: requestOf('a', request) };
}

/** The next request, with these results for the calls of the last reply. */
const reports =
  (...results) =>
  ({ state }) => {
    const { calls } = state.client.reply;
    const told = results.map((text, i) => message({ role: 'tool', ref: calls[i].ref, text }));
    const history = [QUESTION, ...told];
    return { type: 'client.request', request: requestOf('b', { follows: 1, history }) };
  };
const leaves = { type: 'client.leave', ticket: 'a' };
const joins = (ticket, replaces) => ({ type: 'client.join', ticket, replaces });
const OVERTAKEN = { refuses: 'conflict' };

const gated = opens({ policy: [OVER_500] });
const waiting = [gated, refunds(900)];
const limited = opens({ limits: [{ tool: 'refund', max: 1 }] });

table("an outside agent's request", {
  'is answered, which ends its run': {
    given: gated,
    when: says('Hello.'),
    then: { owes: [completed('Hello.')] },
  },
  'leaves a run open that its client has named': {
    given: opens({}, { keepsOpen: true }),
    when: says('Hello.'),
    then: { owes: [] },
  },
  'is given a call that may run, which no worker is': {
    given: gated,
    when: refunds(5),
    then: { records: ['model.answered', 'tool.requested', 'client.replied'], owes: [] },
  },
  'is given none while another call of the turn waits': {
    given: gated,
    when: refunds(5, 900),
    then: { records: ['model.answered', 'tool.requested', 'approval.requested'] },
  },
  'is given none in a pause': {
    given: [gated, pause({ tool: 'refund' })],
    when: refunds(5),
    then: { records: ['model.answered', 'tool.requested', 'tool.noticed'] },
  },
  'is given a call with a limit once that has counted it': {
    given: [limited, refunds(5)],
    when: toolGives(null, { via: 'limit.request' }),
    then: { records: ['tool.counted', 'client.replied'] },
  },
  'stops its run when it hangs up': {
    given: gated,
    when: leaves,
    then: { records: ['run.stopping'] },
  },
  'brings the results of its calls': {
    given: [gated, refunds(5)],
    when: reports('paid'),
    then: {
      records: [{ type: 'tool.finished', result: 'paid' }, 'client.requested', 'model.requested'],
    },
    twice: OVERTAKEN,
  },
  'leaves in doubt a call that it does not report': {
    given: [gated, refunds(5)],
    when: reports(),
    then: {
      records: [callFails('outcome_unknown'), 'client.requested', 'model.requested'],
    },
    twice: OVERTAKEN,
  },
  'may never come': {
    given: [gated, refunds(5)],
    when: tickAfter(3_600_000),
    then: { owes: [CANCELLED] },
  },
});

table("an outside agent's call that waits for a person", {
  'outlasts its client': {
    given: waiting,
    when: leaves,
    then: { records: ['client.left'], owes: ['approval.request'] },
  },
  'is not released by the approval alone, since its client may be gone': {
    given: waiting,
    when: approves,
    then: { records: ['approval.closed', 'tool.requested'], owes: [], dueIn: expect.any(Number) },
  },
  'is released to the client that shows up': {
    given: [...waiting, leaves, approves],
    when: joins('b'),
    then: { records: ['client.joined', 'client.replied'] },
    twice: OVERTAKEN,
  },
  'is not released to a second one': {
    given: [...waiting, leaves, approves, joins('b')],
    when: joins('c'),
    then: OVERTAKEN,
  },
  'expires if none does': {
    given: [...waiting, leaves, approves],
    when: tickAfter(1_800_000),
    then: { records: ['run.stopping', callFails('withdrawn'), 'run.ended'] },
  },
  'costs no model call after a rejection that nobody waits for': {
    given: [...waiting, leaves],
    when: rejects,
    then: { owes: [] },
  },
  ...ignoring([...waiting, joins('b', 'a')], {
    'the end of a request that it has replaced': leaves,
  }),
});
