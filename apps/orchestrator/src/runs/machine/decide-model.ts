import { deriveId } from '@belay/durable';
import { StreamMask } from '@belay/pii';
import { digest } from '@belay/store';
import type { ModelAnswer, ModelAttempt } from '@belay/messages';
import { redactorOf } from '../presenting.ts';
import { openCalls } from './decide-calls.ts';
import { askValidator } from './decide-contract.ts';
import type { RunEvent, StepEvent } from './events.ts';
import { advance } from './evolve.ts';
import type { CallVerdict, JudgedAnswer } from './inputs.ts';
import { askModel, end, fail, limitReached } from './moves.ts';
import { type ActiveRun, chainOf } from './state.ts';

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [1000, 30_000];

export function onModelFinished(before: ActiveRun, given: JudgedAnswer, now: number): RunEvent[] {
  if (before.step.at !== 'model' || before.step.id !== given.id) return [];
  const { from } = before.step;
  const { reply, vault } = masked(before, given);
  const record = { ...recordOf(before, reply), vault };
  const run = advance(before, record, now);
  if (run.stopping) return [record, end(run.stopping)];

  const { outcome } = reply;
  switch (outcome.kind) {
    case 'answered':
      return [record, ...followAnswer(run, outcome.answer, reply.verdicts, now)];
    case 'failed':
      return [record, end({ status: 'failed', error: outcome.error })];
    case 'unanswered':
      return [record, failOver(run, from, reply.attempts, outcome.pausedUntil ?? 0, now)];
    case 'paused':
      return [record, { type: 'pause.waiting', from }];
    case 'interrupted':
      return [record, askModel(run, (from + reply.attempts.length) % chainOf(run).length)];
  }
}

/** A model may write personal data that it was never shown. */
function masked(
  run: ActiveRun,
  reply: JudgedAnswer,
): { reply: JudgedAnswer; vault?: StepEvent['vault'] } {
  const [redactor, { outcome }] = [redactorOf(run), reply];
  if (redactor && outcome.kind === 'interrupted' && outcome.said)
    return {
      reply: { ...reply, outcome: { ...outcome, said: new StreamMask(redactor).of(outcome.said) } },
    };
  if (!redactor || outcome.kind !== 'answered') return { reply };
  const text = redactor.text(outcome.answer.text);
  return {
    reply: { ...reply, outcome: { ...outcome, answer: { ...outcome.answer, text } } },
    vault: redactor.vaultOf(text),
  };
}

function recordOf(
  run: ActiveRun,
  { id, outcome, attempts, charge, activeMs }: JudgedAnswer,
): StepEvent {
  if (outcome.kind !== 'answered') {
    const said = (outcome.kind === 'interrupted' && outcome.said) || undefined;
    return { type: 'model.failed', id, said, attempts, charge, activeMs };
  }
  const calls = outcome.answer.calls.map((call, i) => ({
    ...call,
    id: deriveId('call', run.tenant, run.id, run.turns, i),
    // Nine letters and digits: the one form of call id that every provider accepts.
    ref: `c${run.turns.toString(36).padStart(4, '0')}${i.toString(36).padStart(4, '0')}`,
  }));
  return { type: 'model.answered', id, ...outcome.answer, calls, attempts, charge, activeMs };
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
  if (answer.finish === 'paused' && answer.calls.length === 0) return [askModel(run)];
  if (answer.calls.length > 0) {
    // No tool runs when no turn is left to read its result.
    const limit = limitReached(run);
    return limit ? [limit] : openCalls(run, verdicts, now);
  }
  if (run.definition.output) return [askValidator(run, 'output')];
  return [
    end({
      status: 'completed',
      output: answer.text,
      ...(answer.finish === 'cut' && { truncated: true }),
    }),
  ];
}

/** Goes on down the chain under a new hold, or waits when the chain is used up. */
function failOver(
  run: ActiveRun,
  from: number,
  attempts: ModelAttempt[],
  pausedUntil: number,
  now: number,
): RunEvent {
  const { waitForModelsSeconds } = run.definition;
  const next = from + attempts.length;
  if (next < chainOf(run).length) return askModel(run, next);

  const { since, rounds } = run.outage ?? { since: now, rounds: 0 };
  const deadline = since + Math.ceil(waitForModelsSeconds * 1000);
  if (now >= deadline) {
    const reasons = attempts.map(({ model, detail }) => `${model}: ${detail}`).join(' ');
    return fail(
      'models_unavailable',
      `No model answered within ${waitForModelsSeconds} s. Raise waitForModelsSeconds to wait longer. ${reasons}`,
    );
  }
  // Each run and round draws its own share, so that the runs of one outage do not return together.
  const share =
    Number.parseInt(digest(`${run.head.span.spanId} ${rounds}`).slice(0, 4), 16) / 2 ** 16;
  const backoff = Math.min(FIRST_PAUSE_MS * 2 ** rounds, LONGEST_PAUSE_MS);
  // The router speaks only of the models that it was given this time.
  const asked = from === 0 ? Math.max(0, pausedUntil - now) : 0;
  const pause =
    Math.max(backoff / 2, asked) +
    (share * Math.max(backoff, Math.min(asked, LONGEST_PAUSE_MS))) / 2;
  return { type: 'outage.waiting', until: Math.min(now + Math.ceil(pause), deadline) };
}
