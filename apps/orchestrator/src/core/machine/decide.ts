import { allowsModel, pausesOver, type Settings } from '@belay/access';
import type { Moment, Tick } from '@belay/durable';
import { BelayError } from '@belay/messages';
import type { Strategies } from '../../agents/strategies/strategies.ts';
import { onBodyAhead, onBodyNotice, onBodyStopped } from './body/decide-body.ts';
import { onClient, onRequest, Overtaken } from './client/decide-requests.ts';
import { onCodeStopped } from './code/decide-code.ts';
import {
  onContractChecked,
  onPlainOutput,
  onStepFinished,
  onStepNotice,
} from './contract/decide-contract.ts';
import type { Next, RunEvent } from './events.ts';
import { started } from './evolve.ts';
import type { RunInput, Start } from './inputs.ts';
import { onBlockFinished } from './model/decide-context.ts';
import { onModelFinished, onOpinionRead } from './model/decide-model.ts';
import { askModel, fail, stop } from './moves.ts';
import { PendingDecision } from './pending-decision.ts';
import { proceed } from './proceed.ts';
import { type ActiveRun, chainOf, isErased, isWithWorker, type RunState } from './state.ts';
import { onThreadReply } from './thread/decide-thread.ts';
import { onThreadWanted } from './thread/stepping-aside.ts';
import { onConfirmation } from './tools/confirmations.ts';
import { onApprovalClosed } from './tools/decide-approvals.ts';
import { onCallsJudged, onToolFinished, onToolNotice, openCalls } from './tools/decide-calls.ts';
import { viaOf } from './tools/team.ts';
import { onOutside } from './waits/decide-waits.ts';

export const decideWith =
  (strategies: Strategies) =>
  (
    run: RunState | undefined,
    input: RunInput | Tick,
    at: Moment,
    settings: Settings,
  ): RunEvent[] => {
    const first = input.type === 'start' ? firstOf(run, input, settings) : undefined;
    if (first?.type === 'run.refused') return [first];
    const before = first ? started(first, at) : run;
    if (before?.ending && (input.type === 'answer' || input.type === 'event'))
      return onOutside(before, input);
    if (before?.ending && (input.type === 'client.request' || input.type === 'client.join'))
      throw new Overtaken(before);
    if (!before || before.ending) return [];

    const pending = new PendingDecision(before, at.now);
    if (first && input.type === 'start') begin(pending, input, settings);
    else take(pending, input, settings);
    proceed(pending, strategies, settings);
    if (input.type === 'model.finished' && input.plain && !pending.hasEnded)
      pending.add(...onPlainOutput(pending.run, input.plain));
    return [...(first ? [first] : []), ...withinPolicy(before, pending, settings)];
  };

/** The router checks both again, as it sends the call. This spares a hold, and names the cause. */
function withinPolicy(
  before: ActiveRun,
  { run, events }: PendingDecision,
  settings: Settings,
): Next[] {
  const earlier = events.slice(0, -1);
  const last = events.at(-1);
  if (last?.type !== 'model.requested') return events;
  if (pausesOver(settings, { agent: run.head.agent, via: viaOf(run.head) }).length > 0)
    return before.step.at === 'pause'
      ? []
      : [...earlier, { type: 'pause.waiting', from: last.from }];
  const chain = chainOf(run);
  if (chain.some((model) => allowsModel(settings, model))) return events;
  const message = `The tenant's policy allows none of: ${chain.join(', ')}. Change the policy or the agent.`;
  return [...earlier, fail('model_not_allowed', message)];
}

/** Undefined for a repeat. */
function firstOf(
  run: RunState | undefined,
  { first, deferredAt = Infinity }: Start,
  { restores: count = 0, restoredAt = 0 }: Settings,
): Start['first'] | undefined {
  const { digest, resumedFrom, parent, batch } = first.head;
  if (!run) {
    // A task that came back with a backup may have run since, as an open run may.
    const restores = count - Number(deferredAt < restoredAt);
    const inheritsCount = (resumedFrom ?? parent ?? batch) !== undefined;
    return restores && !inheritsCount ? { ...first, head: { ...first.head, restores } } : first;
  }
  if (run.head.digest === digest || (parent && run.ending)) return undefined;
  const cause = isErased(run) ? 'was erased' : 'exists, and was started with another body';
  throw new BelayError('conflict', `The run "${run.id}" ${cause}. Use a new id.`);
}

function begin(pending: PendingDecision, input: Start, settings: Settings): void {
  const { verdicts = [], cancelledBy, request } = input;
  if (cancelledBy) take(pending, input, settings);
  else if (request) onRequest(pending, request, settings);
  else if (pending.run.head.thread) pending.add({ type: 'thread.waiting', verdicts });
  else openCalls(pending, verdicts);
}

function take(pending: PendingDecision, input: RunInput | Tick, settings: Settings): void {
  const { run, now } = pending;
  const { step } = run;
  switch (input.type) {
    case 'hold.ready':
    case 'transcript.missing':
    case 'run.inquire':
      return;
    case 'start':
    case 'cancel': {
      const by = input.type === 'cancel' ? input.by : input.cancelledBy;
      return by && pending.add(...stop(run, { status: 'cancelled', by }));
    }
    case 'tick':
      if (step.at === 'pause') return pending.add(askModel(run, step.from));
      return step.at === 'outage' && now >= step.until ? pending.add(askModel(run)) : undefined;
    case 'answer':
      return pending.add(...(onConfirmation(run, input, now) ?? onOutside(run, input)));
    case 'event':
      return pending.add(...onOutside(run, input));
    case 'client.request':
    case 'client.finish':
    case 'client.join':
    case 'client.leave':
      return onClient(pending, input, settings);
    case 'model.finished':
      return onModelFinished(pending, input);
    case 'calls.judged':
      return onCallsJudged(pending, input);
    case 'code.stopped':
      return pending.add(...onCodeStopped(run, input));
    case 'approval.closed':
      return pending.add(...onApprovalClosed(run, input, settings.policy.rules));
    case 'tool.notice':
      if (input.id === run.body?.commandId) return pending.add(...onBodyNotice(run, input));
      return pending.add(...(isWithWorker(step) ? onStepNotice : onToolNotice)(run, input));
    case 'thread.wanted':
      return pending.add(...onThreadWanted(run, input));
    case 'thread.granted':
    case 'thread.refused':
      return onThreadReply(pending, input);
    case 'tool.finished':
      if (input.id === run.body?.commandId) return onBodyStopped(pending, input);
      if (step.at === 'block') return pending.add(...onBlockFinished(run, input, now));
      if (step.at === 'custom') return pending.add(...onStepFinished(run, input, now));
      pending.add(...onToolFinished(run, input));
      return onBodyAhead(pending, input);
    case 'contract.checked':
      return pending.add(
        ...(step.at === 'opinion' ? onOpinionRead : onContractChecked)(run, input),
      );
  }
}
