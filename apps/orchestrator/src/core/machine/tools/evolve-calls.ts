import { addTallies, isWorkflow } from '@belay/messages';
import { READ_TOOL } from '../../runs/presenting.ts';
import { NO_ROUNDS } from '../code/rounds.ts';
import type { CallEvent, CallFinished } from '../events.ts';
import { toolResultText } from '../model/prompts.ts';
import { append } from '../model/transcript.ts';
import {
  type ActiveRun,
  type Call,
  type CallHead,
  callsOf,
  isFromModel,
  type Trail,
} from '../state.ts';
import { cued } from '../strategy/evolve-strategy.ts';
import { afterEffects, callDigestOf, retrying } from './effects.ts';
import { sourcesAfter } from './lookups.ts';
import { NO_TRAIL } from './own-calls.ts';
import { withSent } from './shown.ts';
import { type Arguments, type CallResult, confirmUntil } from './verdicts.ts';

export function afterCallEvent(
  before: ActiveRun,
  event: CallEvent,
  now: number,
): Partial<ActiveRun> {
  const call = callsOf(before).find(({ id }) => id === event.callId) as Call;
  const run = { ...before, ...lessonsOf(before, call, event) };
  if (event.type === 'tool.finished' && !isFromModel(call))
    return { ...run, ...afterOwnCall(run, call, event) };
  const calls = callsOf(run)
    .filter(({ isOfCode }) => !isOfCode || run.code)
    .map((one) => (one === call ? evolveCall(call, event, now) : one));
  const excerpts =
    event.type === 'tool.finished' && event.source
      ? { ...run.excerpts, [call.ref]: event.source }
      : run.excerpts;
  return { ...run, ...withCalls(run, calls), excerpts };
}

/** A strategy is told of each of its calls as it ends. Code is told of all together. */
function afterOwnCall(run: ActiveRun, call: Call, event: CallFinished): Partial<ActiveRun> {
  // A body is the team's own code, and so gets real values.
  const shown = run.body && !event.withheld ? undefined : event.shown;
  const outcome: CallResult =
    shown ?? (event.error ? { error: event.error } : { result: event.result });
  // Calls that ran side by side count once. A workflow's children have their own time.
  const ownMs = event.child && isWorkflow(run.definition) ? 0 : event.activeMs;
  const activeMs = Math.max(run.activeMs, (call.activeAt ?? 0) + ownMs);
  if (call.key !== undefined) {
    const calls = callsOf(run).filter((one) => one !== call);
    const step =
      calls.length > 0 ? ({ at: 'tools', calls } as const) : ({ at: 'between' } as const);
    // A body that has withdrawn a wait need not hear of it.
    if (run.body && !run.body.ending && call.isCalledOff) return { step, activeMs };
    const cue = { type: 'outcome', key: call.key, ...outcome } as const;
    if (!run.body || call.phase !== 'wait') return { ...cued(run, cue), step, activeMs };
    // An event goes first, or another step's result could end its race, and the loser would take it.
    const cues = event.usesEvent ? [cue, ...run.cues] : [...run.cues, cue];
    return { cues, body: { ...run.body, hasWaitEnded: true }, step, activeMs };
  }
  const told: Call = { ...headOf(call), trail: NO_TRAIL, phase: 'told', outcome };
  const changed = changedArgumentsOf(call);
  const code = run.code && {
    ...run.code,
    isStateStale: run.code.isStateStale || event.state !== undefined,
    changes: [
      ...run.code.changes,
      ...(changed ? [`${call.tool} to ${JSON.stringify(changed)}`] : []),
    ],
  };
  const calls = callsOf(run).map((one) => (one === call ? told : one));
  return { code, step: { at: 'tools', calls }, activeMs };
}

/** What the run keeps of a call beyond its turn. */
function lessonsOf(run: ActiveRun, call: Call, event: CallEvent): Partial<ActiveRun> {
  if (event.type === 'code.began') {
    const { id: commandId, source, now, seed, shownState } = event;
    const fresh = { told: NO_ROUNDS, unsaved: [], calls: 0, changes: [], isStateStale: false };
    return { code: { callId: call.id, commandId, source, now, seed, shownState, ...fresh } };
  }
  if (event.type === 'approval.closed' && event.mark)
    return { heard: [...(run.heard ?? []), event.mark] };
  if (event.type !== 'tool.finished') return event.isNewChild ? { children: run.children + 1 } : {};
  const { state, child, spent = child?.spent, mark, usesEvent, error } = event;
  const sources = sourcesAfter(run, event);
  const unknownCalls = [...(run.remains?.unknownCalls ?? []), { callId: call.id, tool: call.tool }];
  return {
    ...(state && { state }),
    ...(call.phase === 'wait' &&
      call.awaited.kind === 'question' &&
      withSent(run, Object.keys(event.vault ?? {}))),
    ...(event.isAlreadyDone && {
      repeatedTools: [...new Set(run.repeatedTools).add(call.tool)],
    }),
    ...afterEffects(run, call, event),
    ...(spent && { spent: addTallies(run.spent, spent) }),
    ...(sources && { sources }),
    ...(mark && { heard: [...(run.heard ?? []), mark] }),
    ...(usesEvent && {
      kept: run.kept.toSpliced(
        run.kept.findIndex(({ name }) => name === usesEvent),
        1,
      ),
    }),
    ...(call.phase === 'code' && afterCode(run, Boolean(error))),
    ...(error?.code === 'outcome_unknown' && { remains: { unknownCalls } }),
    ...(error?.code === 'rejected' &&
      afterRejection(run, call, event.ruling ? undefined : error.message)),
  };
}

function afterCode(run: ActiveRun, hasFailed: boolean): Partial<ActiveRun> {
  if (!hasFailed || !run.code) return { code: undefined, failedCode: undefined };
  const { now, callId, seed = callId } = run.code;
  return { code: undefined, failedCode: { now, seed }, ...retrying(run) };
}

/** Without a `message`, nobody was asked, since the call repeated a rejected one. */
function afterRejection(run: ActiveRun, call: Call, message?: string): Partial<ActiveRun> {
  if (message === undefined) return { repeatsOfRejected: run.repeatsOfRejected + 1 };
  return {
    rejections: { ...run.rejections, [callDigestOf(call.tool, call.trail.proposed)]: message },
  };
}

export function trailAfter({ trail, phase }: Call, event: CallEvent): Trail {
  const { ruling } = event;
  const given =
    'order' in event ? event.order.arguments : 'arguments' in event ? event.arguments : null;
  const closed = event.type === 'approval.closed' ? event : undefined;
  const names = 'approvers' in event ? (event.approvers ?? []) : [];
  const rules = ruling?.rules ?? closed?.requirements.map(({ rule }) => rule) ?? [];
  return {
    proposed: ruling && phase === 'proposed' && trail.approvals === 0 ? given : trail.proposed,
    rules: [...new Set([...trail.rules, ...rules])],
    approvers: [...new Set([...trail.approvers, ...names])],
    approvals: trail.approvals + Number(event.type === 'approval.requested'),
    isModified: trail.isModified || closed?.decision?.decision === 'modify',
  };
}

export function changedArgumentsOf(call: Call): Arguments | undefined {
  return call.phase === 'tool' && call.trail.isModified ? call.arguments : undefined;
}

export function headOf({
  id,
  ref,
  tool,
  key,
  isOfCode,
  nth,
  activeAt,
  isCalledOff,
}: CallHead): CallHead {
  return { id, ref, tool, key, isOfCode, nth, activeAt, isCalledOff };
}

function evolveCall(call: Call, event: CallEvent, now: number): Call {
  const head = { ...headOf(call), trail: trailAfter(call, event) };
  switch (event.type) {
    case 'approval.requested':
      return {
        ...head,
        phase: 'approval',
        approvalId: event.approvalId,
        arguments: event.arguments,
        by: event.by,
        approved: event.approved,
        thenAsk: event.thenAsk,
        until: confirmUntil(event, now),
      };
    case 'approval.closed':
      return { ...head, phase: 'proposed' };
    case 'tool.deferred':
      return { ...head, phase: 'proposed', unjudged: event.unjudged, behind: event.behind };
    case 'tool.requested':
      return { ...head, phase: 'tool', ...event.order, notices: 0, since: now };
    case 'tool.noticed':
      return call.phase === 'tool'
        ? { ...call, notices: event.number, notice: event.notice }
        : call;
    case 'tool.counted':
      return call.phase === 'tool' ? { ...call, isCounted: true, notice: undefined } : call;
    case 'wait.began':
      return {
        ...head,
        trail: { ...head.trail, proposed: { question: event.awaited.question } },
        phase: 'wait',
        awaited: event.awaited,
        digest: event.digest,
      };
    case 'code.began':
      return { ...head, phase: 'code' };
    case 'tool.finished': {
      const {
        told: text = toolResultText(event, { ...event, changedTo: changedArgumentsOf(call) }),
        isExcerpt,
        activeMs,
      } = event;
      const isError = Boolean(event.error ?? event.withheld ?? event.isAlreadyDone);
      const ofCode = call.phase === 'code' && !event.error ? (event.result as object) : {};
      const returned = 'returned' in ofCode ? { value: ofCode.returned } : undefined;
      return {
        ...head,
        trail: NO_TRAIL,
        phase: 'done',
        text,
        isError,
        isExcerpt,
        files: isError ? undefined : event.files,
        activeMs,
        returned,
      };
    }
  }
}

/** Results enter the transcript together and in the model's order, however they arrived. */
function withCalls(run: ActiveRun, calls: Call[]): Partial<ActiveRun> {
  if (!calls.every((call) => call.phase === 'done')) return { step: { at: 'tools', calls } };
  const isOffered = Object.keys(run.excerpts).some((ref) =>
    calls.every((call) => call.ref !== ref),
  );
  const offering = isOffered ? undefined : calls.find(({ isExcerpt }) => isExcerpt);
  const results = calls.map(({ ref, text, isError, files }) => ({
    ...(files && { files }),
    ...(ref === offering?.ref && { offers: READ_TOOL }),
    role: 'tool' as const,
    ref,
    text,
    isError,
  }));
  // Calls that share a state run in turn. Others run side by side, and take as long as the slowest.
  const together = (a: number, b: number): number => (run.state ? a + b : Math.max(a, b));
  return {
    ...cued(run, { type: 'results', returned: calls.find((call) => call.returned)?.returned }),
    step: { at: 'between' },
    transcript: append(run.transcript, results),
    ...(run.absence && { absence: { ...run.absence, results } }),
    activeMs: run.activeMs + calls.map(({ activeMs }) => activeMs).reduce(together, 0),
  };
}
