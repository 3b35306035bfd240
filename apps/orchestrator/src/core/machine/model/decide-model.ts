import { deriveId } from '@belay/durable';
import {
  type ContractChecked,
  describeErrors,
  type ModelAnswer,
  type ModelAttempt,
} from '@belay/messages';
import { StreamMask } from '@belay/pii';
import { digest } from '@belay/store';
import { maskAnswer, redactorOf } from '../../runs/presenting.ts';
import { refOf } from '../client/digests.ts';
import type { Next, StepEvent } from '../events.ts';
import type { JudgedAnswer } from '../inputs.ts';
import { askModel, end, fail, limitReached } from '../moves.ts';
import type { PendingDecision } from '../pending-decision.ts';
import { type ActiveRun, chainOf } from '../state.ts';
import { openCalls } from '../tools/decide-calls.ts';
import { shownText } from '../tools/shown.ts';
import type { CallVerdict } from '../tools/verdicts.ts';
import { afterDenial, afterOverflow } from './compaction.ts';
import { refOfCall } from './prompts.ts';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 30_000;
/** A model that is up and gives no usable answer is paid each time, and waiting does not mend it. */
const ROUNDS_FOR_A_SLIP = 3;

export function onModelFinished(pending: PendingDecision, given: JudgedAnswer): void {
  const { step } = pending.run;
  if (step.at !== 'model' || step.id !== given.id) return;
  const { reply, vault } = masked(pending.run, withoutCutCalls(pending.run, given));
  const record = { ...recordOf(pending.run, reply), vault };
  if (record.type === 'model.answered')
    record.shownText = shownText(pending.run, record.text, vault);
  if (record.type === 'model.failed') record.shownText = shownText(pending.run, record.said, vault);
  pending.add(record);
  const { run, now } = pending;
  if (run.stopping) return pending.add(end(run.stopping));

  const { outcome, attempts } = reply;
  const { from } = step;
  switch (outcome.kind) {
    case 'answered':
      if (record.type === 'model.consulted')
        return pending.add(...followAside(run, outcome.answer));
      return followAnswer(pending, outcome.answer, reply.verdicts);
    case 'failed': {
      const compaction =
        attempts.at(-1)?.result === 'overflow'
          ? afterOverflow(run)
          : afterDenial(run, outcome.excessTokens);
      return pending.add(compaction ?? end({ status: 'failed', error: outcome.error }));
    }
    case 'unanswered':
      return pending.add(failOver(run, from, attempts, outcome.pausedUntil ?? 0, now));
    case 'paused':
      return pending.add({ type: 'pause.waiting', from });
    case 'interrupted':
      return pending.add(askModel(run, (from + attempts.length) % chainOf(run).length));
  }
}

/** An outside agent is told that its answer was cut off, and decides itself whether to ask again. */
function withoutCutCalls({ client }: ActiveRun, reply: JudgedAnswer): JudgedAnswer {
  const { outcome } = reply;
  if (!client || outcome.kind !== 'answered') return reply;
  const { answer } = outcome;
  if (answer.finish !== 'cut' && answer.finish !== 'refused') return reply;
  return { ...reply, outcome: { ...outcome, answer: { ...answer, calls: [] } } };
}

/** A summary that was cut short still says something. An opinion that was is none. */
function followAside({ compacting, asking }: ActiveRun, { text, finish }: ModelAnswer): Next[] {
  if (compacting) {
    const summary = (finish !== 'refused' && text.trim()) || undefined;
    return [{ type: 'compaction.ended', ...compacting, summary }];
  }
  if (finish !== 'complete') return [{ type: 'opinion.read', error: `The answer was ${finish}.` }];
  return asking?.aside?.schema ? [] : [{ type: 'opinion.read', value: text }];
}

export function onOpinionRead({ step }: ActiveRun, { id, verdict }: ContractChecked): Next[] {
  if (step.at !== 'opinion' || step.id !== id) return [];
  if (verdict.kind !== 'failed') return [{ type: 'opinion.read', value: verdict.progress.value }];
  return [{ type: 'opinion.read', error: describeErrors(verdict.errors).slice(0, 2000) }];
}

const UNSEARCHABLE = {
  kind: 'failed',
  error: {
    code: 'model_request_rejected',
    message: 'The answer takes too long to search for personal data. Lower maxOutputTokens.',
  },
} as const;

/** A model may write personal data that it was never shown. */
function masked(
  run: ActiveRun,
  reply: JudgedAnswer,
): { reply: JudgedAnswer; vault?: StepEvent['vault'] } {
  const redactor = redactorOf(run);
  const { outcome } = reply;
  if (redactor && outcome.kind === 'interrupted' && outcome.said) {
    const said = new StreamMask(redactor).of(outcome.said);
    return { reply: { ...reply, outcome: { ...outcome, said } }, vault: redactor.vaultOf(said) };
  }
  if (!redactor || outcome.kind !== 'answered') return { reply };
  const found = maskAnswer(run, outcome.answer.text);
  if (!found) return { reply: { ...reply, outcome: UNSEARCHABLE } };
  const answer = { ...outcome.answer, text: found.text };
  return { reply: { ...reply, outcome: { ...outcome, answer } }, vault: found.vault };
}

function recordOf(
  run: ActiveRun,
  { id, outcome, attempts, charge, activeMs, hold }: JudgedAnswer,
): StepEvent {
  const work = { attempts, charge, activeMs, hold };
  if (outcome.kind !== 'answered') {
    const said = (outcome.kind === 'interrupted' && outcome.said) || undefined;
    const excess = outcome.kind === 'failed' ? outcome.excessTokens : undefined;
    const excessTokens = afterDenial(run, excess) && excess;
    return { type: 'model.failed', id, said, excessTokens, ...work };
  }
  if (run.compacting ?? run.asking?.aside) {
    const { text, finish } = outcome.answer;
    return { type: 'model.consulted', id, text, finish, ...work };
  }
  const calls = outcome.answer.calls.map((call, i) => {
    const id = deriveId('call', run.tenant, run.id, run.turns, i);
    return { ...call, id, ref: run.client ? refOf(id) : refOfCall(run.turns, i) };
  });
  return { type: 'model.answered', id, ...outcome.answer, calls, ...work };
}

function followAnswer(
  pending: PendingDecision,
  answer: ModelAnswer,
  verdicts: CallVerdict[],
): void {
  if (answer.finish === 'refused') {
    const message = `The model refused to answer. ${answer.text.slice(0, 500)}`.trim();
    return pending.add(fail('model_refused', message));
  }
  const { client, definition } = pending.run;
  // No repair could fit what the request's own schema and limit do not.
  if (answer.finish === 'cut' && client && definition.output !== client.agent.output)
    return pending.add(
      end({ status: 'completed', output: client.request?.answers.at(-1)?.text, truncated: true }),
    );
  if (answer.calls.length === 0) return;
  // No tool runs when no turn is left to read its result. Code may return the result itself.
  const limit = limitReached(pending.run, !pending.run.definition.writesCode);
  return limit ? pending.add(limit) : openCalls(pending, verdicts);
}

/** Goes on down the chain under a new hold, or waits when the chain is used up. */
function failOver(
  run: ActiveRun,
  from: number,
  attempts: ModelAttempt[],
  pausedUntil: number,
  now: number,
): Next {
  const { waitForModelsSeconds } = run.definition;
  const next = from + attempts.length;
  if (next < chainOf(run).length) return askModel(run, next);

  const { since, rounds } = run.outage ?? { since: now, rounds: 0 };
  const deadline = since + Math.ceil(waitForModelsSeconds * 1000);
  const reasons = attempts.map(({ model, detail }) => `${model}: ${detail}`).join(' ');
  const isSlip = attempts.at(-1)?.result === 'unusable';
  if (isSlip && (rounds + 1 >= ROUNDS_FOR_A_SLIP || now >= deadline))
    return fail('models_unavailable', `No model gave a usable answer. ${reasons}`);
  if (now >= deadline) {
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
