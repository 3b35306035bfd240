import { recheckPauseAt, type Settings } from '@belay/access';
import type { Erase, Moment, RowMachine, Tick } from '@belay/durable';
import type { ApprovalClosed, ToolCommand, ToolOutcome } from '@belay/messages';
import { idsOfRun } from '@belay/telemetry';
import { delegated, onChildReport } from './children.ts';
import { isPaused, mayGoOut, objectionTo } from './hand-out.ts';
import { graceAt, leaseEndsAt, lapsesAt } from './leases.ts';
import {
  awaitingOldCode,
  close,
  conclude,
  erased,
  finishingLater,
  giveUp,
  lost,
  outcomeOfWithdrawn,
  paused,
  queued,
  takenBack,
  withNotice,
  workedUntil,
} from './moves.ts';
import { closeOfHold, owed } from './owed.ts';
import { counted, referred } from './referrals.ts';
import { questionAbout, withQuestionNoted } from './restores.ts';
import { type Claimed, isClaimedWith, type OpenCall, type Report, type ToolCall } from './state.ts';

type Command = ToolCommand & { traceparent?: string };

export type ToolInput =
  | Command
  | Erase
  /** `schemaDigest` is that of the worker's own tool. */
  | { type: 'claim'; lease: string; claimId?: string; schemaDigest?: string }
  /** The claim has come again. */
  | { type: 'recover'; lease: string }
  /** From the request that was granted this lease, and has told no worker of it. */
  | { type: 'release'; lease: string }
  | { type: 'heartbeat'; lease: string; progress?: unknown }
  | { type: 'settle'; settlement: Report };

/** How long a call that a worker has declined waits for one that has its schema. */
const DECLINED_WAIT_MS = 5000;

/** Each goes into the run's journal. */
const MAX_NOTICES = 500;

export interface Facts extends Settings {
  /** When workers last could not reach this process: at its start, or by the gateway's word. */
  cutOffAt: number;
  /** In a user's test, a jump of the clock is no outage, and a crash takes the workers with it. */
  skipsGrace?: boolean;
}

interface Around {
  now: number;
  settings: Facts;
  unclaimedAfterMs: number;
}

/** This row alone decides between claim, lapse, denial and withdrawal. */
export const toolCallMachine = (
  unclaimedAfterMs: number,
): RowMachine<ToolCall, ToolInput, Facts> => ({
  name: 'tool_calls',
  format: 1,
  decide(call, input, at, settings) {
    const { now } = at;
    if (call?.outcome && input.type === 'erase') return [erased(call)];
    const isEnding = input.type === 'settle' || input.type === 'tool.withdraw';
    const question = call && !isEnding && questionAbout(call, settings);
    if (question) return [question];
    const moved = call
      ? !call.outcome && nextOf(call, input, { now, settings, unclaimedAfterMs })
      : created(input, at);
    if (!moved) return [];
    const next = questionAbout(moved, settings) ?? withQuestionNoted(call, moved, settings);
    if (next.outcome || next.phase.at !== 'queued') return [next];
    if (isPaused(next, settings)) return [paused(next, now)];
    if (next.job.isForClient && !next.job.mcp) return [counted(next, settings, now)];
    if (next.job.knowledge) return [referred(next, settings, now)];
    return [next.job.child ? delegated(next, settings, now) : next];
  },
  isOver: (call) => call.outcome !== undefined,
  about: idsOfRun,
  owed,
  reply(call, input) {
    if (!call || !input.type.startsWith('tool.')) return [];
    // A grant may come for a call that was withdrawn or denied first, and so has none of its own.
    const isFromHold = input.type === 'tool.inquire' || 'grant' in input;
    return call.outcome && isFromHold ? [...owed(call), closeOfHold(call)] : owed(call);
  },
  dueAt(call, now) {
    if (call.outcome) return null;
    const { phase } = call;
    if (phase.at === 'claimed') return Math.min(lapsesAt(call, phase), overrunsAt(call, phase));
    if (phase.at === 'paused') return recheckPauseAt(phase.since, now);
    if (phase.at === 'queued' && call.declined) return phase.since + DECLINED_WAIT_MS;
    if (phase.at === 'queued') return phase.isReported ? null : phase.since + unclaimedAfterMs;
    return phase.at === 'backoff' || phase.at === 'later' ? phase.until : null;
  },
});

const overrunsAt = ({ job, activeMs }: OpenCall, { since, hasOverrun }: Claimed): number =>
  hasOverrun ? Infinity : since + Math.ceil(job.activeMsLeft - activeMs);

function created(input: ToolInput | Tick, { tenant, now }: Moment): ToolCall | undefined {
  if (input.type !== 'tool.run' && input.type !== 'tool.withdraw' && input.type !== 'tool.deny')
    return undefined;
  const { id, runId, traceparent } = input;
  const call = {
    tenant,
    id,
    runId,
    traceparent,
    createdAt: now,
    attempts: 0,
    activeMs: 0,
    settled: [],
  };
  if (input.type !== 'tool.run') {
    const outcome: ToolOutcome = input.type === 'tool.deny' ? input.outcome : { kind: 'withdrawn' };
    return { ...call, outcome, job: null, endedAt: now };
  }
  const { job, grant } = input;
  const open = queued({ ...call, job, grant, isWithdrawn: false }, now);
  if (!job.isInDoubt) return open;
  return lost(
    { ...open, attempts: 1 },
    'A worker had this call when the earlier run was stopped.',
    now,
  );
}

function nextOf(call: OpenCall, input: ToolInput | Tick, around: Around): ToolCall | undefined {
  const { phase } = call;
  const { now } = around;
  switch (input.type) {
    case 'claim':
      if (call.declined && (!input.schemaDigest || input.schemaDigest !== call.job.schemaDigest))
        return undefined;
      return phase.at === 'queued' ? onClaim(call, input, around) : undefined;
    case 'recover':
      if (phase.at !== 'claimed' || call.lease !== input.lease || !mayGoOut(call, around.settings))
        return undefined;
      return {
        ...call,
        phase: { ...phase, heardAt: now, graceUntil: undefined, isRecovered: true },
      };
    case 'release':
      return phase.at === 'claimed' && call.lease === input.lease && !phase.isRecovered
        ? takenBack(call, now)
        : undefined;
    case 'heartbeat':
      // A withdrawn call is not renewed, so a worker cannot keep a cancelled run open.
      if (phase.at !== 'claimed' || call.isWithdrawn || !isClaimedWith(call, input.lease))
        return undefined;
      return withProgress(
        { ...call, phase: { ...phase, heardAt: now, graceUntil: undefined } },
        input.progress,
      );
    case 'settle':
      return onSettle(call, input.settlement, now);
    case 'tool.withdraw':
      return call.isWithdrawn ? undefined : onWithdraw({ ...call, isWithdrawn: true }, now);
    case 'approval.closed':
      return onOperator(call, input, now);
    case 'child.report':
      return onChildReport(call, input, now);
    case 'tool.report':
      return phase.at === 'referred'
        ? close({ ...call, spent: input.spent }, input.outcome, now)
        : undefined;
    case 'tick':
      return onTick(call, around);
    case 'tool.run':
    case 'tool.deny':
    case 'tool.inquire':
    case 'erase':
      return undefined;
  }
}

/** A row keeps only its latest notice, so this must not replace the one that stops a run. */
function withProgress(call: OpenCall, progress: unknown): OpenCall {
  const { number = 0, notice: last } = call.notice ?? {};
  const notice = { kind: 'progress', progress } as const;
  const isNews = progress !== undefined && JSON.stringify(notice) !== JSON.stringify(last);
  return isNews && number < MAX_NOTICES && last?.kind !== 'out_of_time'
    ? withNotice(call, notice)
    : call;
}

function onClaim(
  call: OpenCall,
  { lease, claimId }: ToolInput & { type: 'claim' },
  { now, settings }: Around,
): ToolCall {
  if (isPaused(call, settings)) return paused(call, now);
  const objection = objectionTo(call, settings);
  if (objection?.kind === 'refused' && call.attempts > 0)
    return giveUp(
      call,
      `Its result is lost, and it may not be tried again. ${objection.message}`,
      now,
    );
  if (objection) return close(call, objection, now);
  const phase = { at: 'claimed', claimId, since: now, heardAt: now, hasOverrun: false } as const;
  const firstLease = call.firstLease ?? call.lease;
  return { ...call, phase, lease, firstLease, attempts: call.attempts + 1 };
}

function onTick(call: OpenCall, { now, settings, unclaimedAfterMs }: Around): ToolCall | undefined {
  const { phase } = call;
  if (phase.at === 'backoff' && now >= phase.until) return queued(call, now);
  if (phase.at === 'later' && now >= phase.until)
    return giveUp(call, 'It was to finish later, and no result came in time.', now);
  if (phase.at === 'paused' && !isPaused(call, settings))
    return withNotice(queued(call, now), { kind: 'unpaused' });
  if (phase.at === 'queued' && call.declined)
    return now < phase.since + DECLINED_WAIT_MS
      ? undefined
      : giveUp(
          { ...call, declined: undefined },
          `No worker can serve this call. ${call.declined}`,
          now,
        );
  if (phase.at === 'queued' && !phase.isReported && now >= phase.since + unclaimedAfterMs)
    return { ...call, phase: { ...phase, isReported: true } };
  if (phase.at !== 'claimed') return undefined;
  if (now >= lapsesAt(call, phase)) {
    const graceUntil = graceAt(call, phase, now, settings.cutOffAt);
    if (graceUntil > now && !settings.skipsGrace)
      return { ...call, phase: { ...phase, graceUntil } };
    return lost(
      workedUntil(call, phase.heardAt),
      'The worker fell silent, and its lease lapsed.',
      now,
    );
  }
  if (now < overrunsAt(call, phase)) return undefined;
  return withNotice({ ...call, phase: { ...phase, hasOverrun: true } }, { kind: 'out_of_time' });
}

function onSettle(
  before: OpenCall,
  { lease, result, stored, state, ahead, error, later, mayHaveActed }: Report,
  now: number,
): ToolCall | undefined {
  const { phase } = before;
  if (lease !== before.lease || phase.at === 'resolving') return undefined;
  if (later) return finishingLater(before, later.timeoutSeconds, now);
  const settled = before.settled.includes(lease) ? before.settled : [...before.settled, lease];
  const call = workedUntil(
    { ...before, settled },
    phase.at === 'claimed' ? Math.min(now, leaseEndsAt(before, phase)) : now,
  );
  if (error?.declined && phase.at === 'claimed' && call.job.replay)
    return awaitingOldCode({ ...call, settled: [lease] }, error.message, now);
  if (error?.declined && phase.at === 'claimed')
    return takenBack({ ...call, declined: error.message || 'A worker declined it.' }, now);
  if (error?.outcomeUnknown)
    return phase.at === 'claimed' ? lost(call, error.message, now) : undefined;

  const outcome: ToolOutcome = error
    ? { kind: 'failed', message: error.message, ...(mayHaveActed && { mayHaveActed }) }
    : { kind: 'succeeded', result, state, ...(stored && { stored }), ...(ahead && { ahead }) };
  return conclude(call, outcome, now);
}

function onWithdraw(call: OpenCall, now: number): ToolCall {
  if (['claimed', 'delegated', 'resolving'].includes(call.phase.at)) return call;
  return conclude(call, outcomeOfWithdrawn(call), now);
}

function onOperator(
  before: OpenCall,
  { id, decision, approvers }: ApprovalClosed,
  now: number,
): ToolCall | undefined {
  const call = { ...before, resolvedBy: [...(before.resolvedBy ?? []), ...approvers] };
  const { phase } = call;
  if (!('approvalId' in phase) || phase.approvalId !== id) return undefined;
  if (decision?.decision === 'succeeded') {
    // What the child could not vouch for has happened, so a retry must not start another.
    const child = call.child && { ...call.child, hadEffects: true };
    return close({ ...call, child }, { kind: 'succeeded', result: decision.result }, now);
  }
  if (decision?.decision === 'failed')
    return close(call, { kind: 'failed', message: decision.reason }, now);
  // A result that has come in meanwhile beats a retry, which would repeat its effect.
  if (phase.at === 'resolving') return close(call, phase.outcome, now);
  if (decision?.decision !== 'retry') return undefined;
  return withNotice(queued(call, now), { kind: 'retrying' });
}
