import 'reflect-metadata';
import { NO_SETTINGS } from '@belay/access';
import { historyOf, tablesOf, withFacts } from '@belay/durable/tables';
import { AgentDefinition } from '@belay/messages';
import { digestOf } from '@belay/rules';
import { placeSpan } from '@belay/telemetry';
import { Strategies } from '../../agents/strategies/strategies.ts';
import { toolsOf } from '../../agents/tools/built-in-tools.ts';
import { judgeCalls, judgeOwnCalls } from '../runs/gate.ts';
import { plainOutput } from '../runs/plain-output.ts';
import { runMachine } from './run-machine.ts';

const strategies = new Strategies();

const options = { key: { tenant: 'acme', id: 'run' }, facts: NO_SETTINGS };
export const table = tablesOf(runMachine(strategies), { ...options, omits: ['hold.close'] });
export const tableWithCloses = tablesOf(runMachine(strategies), options);
export const history = (...steps) => historyOf(runMachine(strategies), options, steps);

const REFUND = {
  name: 'refund',
  inputSchema: { type: 'object', required: ['amount'], properties: { amount: { type: 'number' } } },
};
export const OVER_500 = { tool: 'refund', when: 'args.amount > 500', action: 'require_approval' };

// From a caller.

export const ANN = { name: 'ann', via: 'key' };

/** `agent` changes the definition, and `head` what the request fixed. */
export function start(agent, head) {
  const saved = AgentDefinition.parse({
    name: 'support',
    models: ['primary', 'fallback'],
    tools: [REFUND],
    ...agent,
  });
  const first = {
    type: 'run.started',
    definition: strategies.briefed({ ...saved, tools: toolsOf(saved) }),
    input: 'Refund me.',
    context: {},
    head: {
      digest: 'of the request',
      agent: 'support',
      agentVersion: 1,
      labels: {},
      starters: [],
      salt: '',
      span: placeSpan(undefined, 'run'),
      firstModel: 0,
      ...head,
    },
  };
  return { type: 'start', first };
}
export const cancel = { type: 'cancel', by: ANN };

export const pause = (over = {}) => withFacts({ pauses: [over] });
export const unpause = withFacts({ pauses: [] });

/** The reply to the latest command of that type, with its id. */
export const replyTo = (command, reply, matches) => (scene) => ({
  id: scene.last(command, matches).id,
  runId: 'run',
  ...reply,
});

/** The same reply, to a command that the run never gave. */
export const stray = (step) => async (scene) => ({ ...(await step(scene)), id: 'stray' });

// From the router. Answers pass the real gate, as they do on their way to the machine.

const gateContextOf = (scene) => ({
  tenantRules: scene.facts.policy.rules,
  resultAt: async ({ seq }) => scene.recorded[seq - 1],
});

export const modelEnds = (outcome, more) =>
  replyTo(more?.via ?? 'hold.request', {
    type: 'model.finished',
    outcome,
    attempts: [],
    charge: null,
    activeMs: 100,
    verdicts: [],
    ...more,
  });

const CHARGE = {
  model: 'primary',
  inputTokens: 20,
  outputTokens: 5,
  nanos: '20000000',
  estimated: false,
  priced: true,
  purpose: 'answer',
};

/** Each answer costs $0.02. */
export const modelAnswers = (given, more) => async (scene) => {
  const answer = { text: '', calls: [], finish: 'complete', ...given };
  const reply = modelEnds({ kind: 'answered', answer }, { charge: CHARGE, ...more })(scene);
  const run = scene.state;
  if (run.ending) return reply;
  const verdicts = await judgeCalls(run, answer, gateContextOf(scene));
  return { ...reply, verdicts, plain: await plainOutput(run.definition, answer.text) };
};
export const says = (text) => modelAnswers({ text });
export const callOf = ([tool, args]) => ({ tool, arguments: JSON.stringify(args) });
export const proposes = (...calls) => modelAnswers({ calls: calls.map(callOf) });
export const refunds = (...amounts) => proposes(...amounts.map((amount) => ['refund', { amount }]));

/** The gate's verdicts on the calls of code or of a workflow. */
export const judged = async (scene) => ({
  type: 'calls.judged',
  verdicts: await judgeOwnCalls(scene.state, gateContextOf(scene)),
});

// From tool-runner, about the latest call, or the latest refund of that amount.

const ofAmount = (amount) => (command) =>
  amount === undefined || command.job.arguments.amount === amount;

export const toolEnds = (outcome, { amount, via = 'tool.run', ...more } = {}) =>
  replyTo(via, { type: 'tool.finished', outcome, activeMs: 50, ...more }, ofAmount(amount));
export const toolGives = (result, more) => toolEnds({ kind: 'succeeded', result }, more);
export const toolNotes = (number, kind) =>
  replyTo('tool.run', { type: 'tool.notice', number, notice: { kind } });

// From approval-service, about the latest request.

const approvalCloses = (status, decision, more) => (scene) => {
  const { id, callId, subject } = scene.last('approval.request');
  return {
    type: 'approval.closed',
    ...{ id, runId: 'run', callId, status, decision },
    approvers: decision ? ['ann'] : [],
    digest: digestOf(decision?.arguments ?? subject.arguments),
    requirements: subject.requirements,
    ...more,
  };
};
export const personDecides = (decision, more) => approvalCloses('decided', decision, more);
export const approves = personDecides({ decision: 'approve' });
export const rejects = personDecides({ decision: 'reject', reason: 'Too much.' });
export const approvalExpires = approvalCloses('expired', null);
export const approvalIsWithdrawn = approvalCloses('withdrawn', null);

// From contract-validator.

export const validatorSays = (kind, progress) => (scene) => {
  const { id, progress: asked } = scene.last('contract.check');
  const verdict = { kind, progress: { ...asked, ...progress } };
  return { type: 'contract.checked', id, runId: 'run', verdict };
};
export const passes = (value) => validatorSays('passed', { value, isParsed: true });
export const fails = replyTo('contract.check', {
  type: 'contract.checked',
  verdict: { kind: 'failed', errors: [{ path: 'paid', message: 'It is missing.' }] },
});

// What a run records and owes.

export const completed = (output) => ({ type: 'results', status: 'completed', output });
export const failed = (code) => ({ type: 'results', status: 'failed', error: { code } });
export const CANCELLED = { type: 'results', status: 'cancelled' };
export const callFails = (code) => ({ type: 'tool.finished', error: { code } });
export const runsRefund = (amount) => ({
  type: 'tool.run',
  job: { tool: 'refund', arguments: { amount } },
});
export const asksModels = (...models) => ({ type: 'hold.request', call: { models } });
