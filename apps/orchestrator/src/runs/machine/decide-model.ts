import { deriveId } from '@belay/durable';
import type { ModelAnswer, ModelAttempt } from '@belay/messages';
import { openCall, withNextTurn } from './decide-calls.ts';
import type { RunEvent, StepEvent } from './events.ts';
import { advance } from './evolve.ts';
import type { CallVerdict, JudgedAnswer } from './inputs.ts';
import { askModel, end, fail, limitReached } from './moves.ts';
import { type ActiveRun, callsOf } from './state.ts';

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [1000, 30_000];

export function onModelFinished(before: ActiveRun, reply: JudgedAnswer, now: number): RunEvent[] {
  if (before.step.at !== 'model' || before.step.id !== reply.id) return [];
  const { from } = before.step;
  const record = recordOf(before, reply);
  const run = advance(before, record, now);
  if (run.stopping) return [record, end(run.stopping)];

  const { outcome } = reply;
  switch (outcome.kind) {
    case 'answered':
      return [record, ...followAnswer(run, outcome.answer, reply.verdicts, now)];
    case 'failed':
      return [record, end({ status: 'failed', error: outcome.error })];
    case 'unanswered':
      return [record, failOver(run, from, reply.attempts, now)];
    case 'interrupted':
      return [record, askModel(run, (from + reply.attempts.length) % run.definition.models.length)];
  }
}

function recordOf(
  run: ActiveRun,
  { outcome, attempts, charge, activeMs }: JudgedAnswer,
): StepEvent {
  if (outcome.kind !== 'answered') return { type: 'model.failed', attempts, charge, activeMs };
  const calls = outcome.answer.calls.map((call, i) => ({
    ...call,
    id: deriveId('call', run.tenant, run.id, run.turns, i),
    // Nine letters and digits: the one form of call id that every provider accepts.
    ref: `c${run.turns.toString(36).padStart(4, '0')}${i.toString(36).padStart(4, '0')}`,
  }));
  return { type: 'model.answered', ...outcome.answer, calls, attempts, charge, activeMs };
}

function followAnswer(
  run: ActiveRun,
  answer: ModelAnswer,
  verdicts: CallVerdict[],
  now: number,
): RunEvent[] {
  if (answer.finish === 'refused') {
    return [
      fail('model_refused', `The model refused to answer. ${answer.text.slice(0, 500)}`.trim()),
    ];
  }
  if (answer.calls.length > 0) {
    // No tool runs when no turn is left to read its result.
    const limit = limitReached(run);
    if (limit) return [limit];
    return withNextTurn(
      run,
      callsOf(run).map((call, i) => openCall(call, verdicts[i] as CallVerdict)),
      now,
    );
  }
  if (run.definition.output) {
    return [
      { type: 'contract.requested', id: deriveId('contract', run.tenant, run.id, run.turns) },
    ];
  }
  return [
    end({
      status: 'completed',
      output: answer.text,
      ...(answer.finish === 'cut' && { truncated: true }),
    }),
  ];
}

/** Goes on down the chain under a new hold, or waits when the chain is used up. */
function failOver(run: ActiveRun, from: number, attempts: ModelAttempt[], now: number): RunEvent {
  const { models, waitForModelsSeconds } = run.definition;
  const next = from + attempts.length;
  if (next < models.length) return askModel(run, next);

  const { since, rounds } = run.outage ?? { since: now, rounds: 0 };
  const deadline = since + Math.ceil(waitForModelsSeconds * 1000);
  if (now >= deadline) {
    const reasons = attempts.map(({ model, detail }) => `${model}: ${detail}`).join(' ');
    return fail(
      'models_unavailable',
      `No model answered within ${waitForModelsSeconds} s. Raise waitForModelsSeconds to wait longer. ${reasons}`,
    );
  }
  // The run's span id spreads the runs of one outage, so that they do not return together.
  const spread = 0.5 + Number.parseInt(run.head.span.spanId.slice(0, 2), 16) / 512;
  const pause = Math.ceil(Math.min(FIRST_PAUSE_MS * 2 ** rounds, LONGEST_PAUSE_MS) * spread);
  return { type: 'outage.waiting', until: Math.min(now + pause, deadline) };
}
