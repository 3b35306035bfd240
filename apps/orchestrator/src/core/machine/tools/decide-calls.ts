import { deriveId } from '@belay/durable';
import type { ToolFinished, ToolNoticed, ToolOutcome } from '@belay/messages';
import { asking, distinct, isConfirmation, ofStaff } from '@belay/rules';
import { isBuiltIn } from '../../../agents/tools/built-in-tools.ts';
import { toolOf } from '../../runs/gate.ts';
import { asksOf } from '../../runs/limits.ts';
import { isClientsOwn } from '../client/client-calls.ts';
import { beginCode } from '../code/decide-code.ts';
import type { CallEvent, Next } from '../events.ts';
import type { CallsJudged } from '../inputs.ts';
import { stop, timedOut } from '../moves.ts';
import { ALREADY_DONE } from '../model/prompts.ts';
import type { PendingDecision } from '../pending-decision.ts';
import { type ActiveRun, type Call, callsOf, isCalledOff } from '../state.ts';
import { beginWait, questionIdOf } from '../waits/decide-waits.ts';
import { finish, ofCall, refuse, STILL_PENDING, UNREPORTED, WITHDRAWN } from './call-events.ts';
import { callDigestOf, digestsOf, overlap } from './effects.ts';
import { blockerOf, earlierKeyOf, repeatOf, unjudgedOf } from './repeats.ts';
import { objectionToChild } from './team.ts';
import type { CallResult, CallVerdict, Order, Ruling } from './verdicts.ts';

type Terms = Omit<Order, 'commandId' | 'asks'>;

// A repeated reply finds its call past the phase, and so records nothing.

function callOfCommand(run: ActiveRun, id: string): (Call & { phase: 'tool' }) | undefined {
  return callsOf(run)
    .filter((call) => call.phase === 'tool')
    .find(({ commandId }) => commandId === id);
}

/** The user goes first, so that staff are not asked about what the user does not want. */
function askPerson(
  run: ActiveRun,
  call: Call,
  { arguments: args, approved, thenAsk = [] }: Terms,
): CallEvent {
  const id = deriveId('approval', run.id, call.id, call.trail.approvals);
  const request = { type: 'approval.requested', ...ofCall(call), arguments: args } as const;
  const ofUser = thenAsk.filter(isConfirmation);
  const confirmed = approved.filter(isConfirmation);
  const staff = ofStaff(thenAsk);
  if (ofUser.length > 0) {
    const approvalId = questionIdOf(run, { id });
    return {
      ...request,
      approvalId,
      by: ofUser,
      approved,
      thenAsk: staff.length > 0 ? staff : undefined,
    };
  }
  // A second approval may change the arguments, so it must meet the first one's requirements too.
  const by = distinct([...ofStaff(approved), ...staff]);
  return { ...request, approvalId: id, by, approved: confirmed.length > 0 ? confirmed : undefined };
}

/** The next step of a call that the gate, or a person, has let pass. */
export function order(run: ActiveRun, call: Call, terms: Terms): CallEvent {
  const tool = toolOf(run, call.tool);
  const asks = isBuiltIn(tool) ? [] : asksOf(run, call.tool, terms.arguments, terms.approved);
  if (!Array.isArray(asks)) {
    const ruling = { action: 'deny' as const, rules: [asks.rule] };
    return { ...refuse(call, { code: 'denied', message: asks.message }, terms.arguments), ruling };
  }
  if (terms.thenAsk && asks.length === 0) return askPerson(run, call, terms);

  // A command's row is used once, so a call that may have had one before takes a new id.
  const { approvals } = call.trail;
  const isFirstCommand = approvals === 0 && run.head.resumedFrom === undefined;
  const commandId = isFirstCommand ? call.id : deriveId('call', run.id, call.id, approvals);
  const idempotencyKey = earlierKeyOf(run, tool, call, terms.arguments);
  return {
    type: 'tool.requested',
    ...ofCall(call),
    order: { ...terms, commandId, asks, idempotencyKey },
  };
}

/** The gate judges a turn's calls together, so it cannot see what one of them means for the next. */
function deferral(run: ActiveRun, call: Call, verdict: CallVerdict): CallEvent | undefined {
  const args = 'arguments' in verdict && !('error' in verdict) && verdict.arguments;
  if (!args) return undefined;
  const blocker = blockerOf(run, call, args);
  const isOutdated =
    verdict.action !== 'repeat' && repeatOf(run, toolOf(run, call.tool), call, args);
  if (!blocker && !isOutdated) return undefined;
  // Its twin ends only with its client's next request, and the reply cannot wait for that.
  if (run.client) return refuse(call, ALREADY_DONE, args);
  const behind = blocker?.id ?? '';
  return { type: 'tool.deferred', ...ofCall(call), behind, unjudged: JSON.stringify(args) };
}

function openCall({ run, now }: PendingDecision, call: Call, verdict: CallVerdict): CallEvent {
  const deferred = deferral(run, call, verdict);
  if (deferred) return deferred;
  if (verdict.action === 'repeat')
    return {
      type: 'tool.finished',
      ...ofCall(call),
      ...verdict.outcome,
      repeats: verdict.source,
      isAlreadyDone: verdict.isAlreadyDone,
      activeMs: 0,
    };
  if (verdict.action === 'stub') {
    const { action, outcome, ...judged } = verdict;
    return { ...finish(call, undefined), ...judged, ...outcome, isStubbed: true };
  }
  if (verdict.action === 'reopen') return order(run, call, verdict.terms);
  if (verdict.action === 'read')
    return { type: 'tool.finished', ...ofCall(call), ...verdict.page, result: null, activeMs: 0 };
  const { action, rules, arguments: args } = verdict;
  const ruling: Ruling = { action, rules };
  if ('error' in verdict) return { ...refuse(call, verdict.error, args), ruling };

  const { kind } = toolOf(run, call.tool);
  if (kind === 'code') return beginCode(run, call, String(verdict.arguments.code), now);
  if (kind === 'question' || kind === 'sleep' || kind === 'event')
    return beginWait(run, call, kind, verdict.arguments, now);
  const objection = kind === 'agent' && objectionToChild(run);
  if (objection)
    return { ...refuse(call, objection, args), ruling: { action: 'deny', rules: ['team'] } };

  const { waiting } = run.thread?.memory ?? {};
  if (waiting && overlap(digestsOf(run, call.tool, verdict.arguments), waiting))
    return refuse(call, STILL_PENDING, args);
  const hasRejections = Object.keys(run.rejections).length > 0;
  const rejection = hasRejections && run.rejections[callDigestOf(call.tool, args)];
  if (rejection) {
    const message = `Nobody is asked twice. Do not repeat this call. ${rejection}`;
    return {
      ...refuse(call, { code: 'rejected', message }, args),
      ruling: { action: 'deny', rules },
    };
  }
  return {
    ruling,
    isNewChild: kind === 'agent' || undefined,
    ...order(run, call, { arguments: verdict.arguments, approved: [], thenAsk: verdict.by }),
  };
}

/** One verdict for each call that a model, or an earlier run, has left proposed, in order. */
export function openCalls(pending: PendingDecision, verdicts: CallVerdict[]): void {
  const proposed = callsOf(pending.run).filter(
    (call) => call.phase === 'proposed' && call.unjudged === undefined,
  );
  proposed.forEach((call, i) => pending.add(openCall(pending, call, verdicts[i] as CallVerdict)));
}

export function onCallsJudged(pending: PendingDecision, { verdicts }: CallsJudged): void {
  for (const call of unjudgedOf(pending.run)) {
    const verdict = verdicts[call.id];
    if (verdict) pending.add(openCall(pending, call, verdict));
  }
}

export function onToolNotice(run: ActiveRun, { id, number, notice }: ToolNoticed): Next[] {
  const call = callOfCommand(run, id);
  if (!call || number <= call.notices) return [];
  const noticed = { type: 'tool.noticed', ...ofCall(call), number, notice } as const;
  return notice.kind === 'out_of_time' ? [noticed, ...stop(run, timedOut(run))] : [noticed];
}

export function onToolFinished(
  run: ActiveRun,
  {
    id,
    outcome,
    activeMs,
    resolvedBy,
    child,
    spent,
    attempts,
  }: Omit<ToolFinished, 'type' | 'runId'>,
): Next[] {
  const call = callOfCommand(run, id);
  if (!call) return [];
  if (outcome.kind === 'succeeded' && isClientsOwn(run))
    return call.isCounted ? [] : [{ type: 'tool.counted', ...ofCall(call) }];
  if (outcome.kind === 'needs_approval' && !isCalledOff(run, call)) {
    const thenAsk = [...(call.thenAsk ?? []), ...outcome.by];
    const question = askPerson(run, call, { ...call, thenAsk });
    const { action, rules } = asking(outcome.by);
    return [rules.length > 0 ? { ...question, ruling: { action, rules } } : question];
  }
  const ruling: Ruling | undefined =
    outcome.kind === 'refused' ? { action: 'deny', rules: [outcome.rule] } : undefined;
  const finished = {
    type: 'tool.finished',
    ...ofCall(call),
    ruling,
    approvers: resolvedBy,
    handOuts: attempts === 1 ? undefined : attempts,
    child,
    spent,
    state: outcome.kind === 'succeeded' && run.state ? outcome.state : undefined,
    files: outcome.kind === 'succeeded' ? outcome.files : undefined,
    stored: outcome.kind === 'succeeded' ? outcome.stored : undefined,
    mayHaveActed: outcome.kind === 'failed' ? outcome.mayHaveActed : undefined,
    activeMs,
  } as const;
  return [{ ...finished, ...resultOf(outcome) }];
}

function resultOf(outcome: ToolOutcome): CallResult {
  switch (outcome.kind) {
    case 'succeeded':
      return { result: outcome.result };
    case 'failed':
      return { error: { code: 'tool_failed', message: outcome.message, cause: outcome.cause } };
    case 'refused':
      return { error: { code: outcome.code, message: outcome.message } };
    case 'needs_approval':
    case 'withdrawn':
      return { error: WITHDRAWN };
    case 'unknown':
      return { error: UNREPORTED };
  }
}
