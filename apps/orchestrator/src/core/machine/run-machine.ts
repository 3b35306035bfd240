import { recheckPauseAt, type Settings } from '@belay/access';
import type { Outgoing } from '@belay/bus';
import { type Machine, remindAt } from '@belay/durable';
import type { Format } from '@belay/messages';
import type { RunIds } from '@belay/telemetry';
import type { Strategies } from '../../agents/strategies/strategies.ts';
import { outsideWaitsOf } from '../runs/run-view.ts';
import { givesUpAt, isCounted } from './client/client-calls.ts';
import { codeSettingsOf } from './code/decide-code.ts';
import { decideWith } from './decide.ts';
import type { RunEvent } from './events.ts';
import { evolve } from './evolve.ts';
import { listingOf, merge, project } from './feed/feed.ts';
import type { RunInput, Start } from './inputs.ts';
import { expireLease } from './model/lease.ts';
import { callAgain, owed, requestAgain } from './owed.ts';
import { type ActiveRun, callsOf, isErased, type RunState } from './state.ts';
import { leaving } from './thread/on-thread.ts';
import { reportOf } from './tools/team.ts';
import { deadlineOf } from './waits/decide-waits.ts';

/** The sandbox keeps nothing, so the run asks again soon after an answer was due. */
const CODE_GRACE_MS = 5000;

export const RUNS_FORMAT: Format = {
  name: 'runs',
  format: 2,
  // It reads as it is. The number keeps out a build that knows no leases.
  migrations: { 1: (entry: object) => entry },
};

export const idsOf = ({ id, head }: RunState): RunIds => ({
  runId: id,
  traceId: head.span.traceId,
});

/** A call's row repeats its start in case it has missed a report. An erased child can tell it nothing. */
function reportAgain(run: RunState, { first: { head } }: Start): Outgoing[] {
  if (head.digest === run.head.digest) return reportOf(run, outsideWaitsOf(run));
  if (!run.ending) return [];
  const report = { outcome: { kind: 'unknown' }, hadEffects: true } as const;
  return reportOf({ ...run, head, report });
}

function dueAtOf(run: ActiveRun, now: number): number {
  const { step, lastHeardAt, code } = run;
  if (step.at === 'pause') return recheckPauseAt(step.since, now);
  if (step.at === 'outage') return step.until;
  const reminder = remindAt(lastHeardAt, now);
  if (code?.commandId) {
    const patience = codeSettingsOf(run).timeoutSeconds * 1000 + CODE_GRACE_MS;
    return Math.min(reminder, now + Math.ceil(Math.max(patience, now - lastHeardAt)));
  }
  // A wait of the run's own has no command that could be lost.
  const times = callsOf(run).map((call) => {
    if (isCounted(run, call) && call.notice?.kind === 'paused')
      return recheckPauseAt(lastHeardAt, now);
    if (call.phase === 'approval') return call.until ?? reminder;
    return call.phase === 'wait' ? deadlineOf(run, call) : reminder;
  });
  const earliest = times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : reminder;
  return earliest === Infinity || run.absence || run.body?.commandId
    ? Math.min(earliest, reminder)
    : earliest;
}

export const runMachine = (
  strategies: Strategies,
): Machine<RunState, RunInput, RunEvent, Settings> => ({
  ...RUNS_FORMAT,
  decide: decideWith(strategies),
  evolve,
  owed,
  project,
  merge,
  expire: expireLease,
  isOver: (run) => run.ending !== undefined,
  about: idsOf,
  reply(run, input, { tenant }) {
    if (input.type === 'run.inquire' && run && !isErased(run)) return [listingOf(run)];
    if (input.type === 'thread.granted' && run?.ending) return [leaving(run)];
    if (input.type === 'start' && run) return reportAgain(run, input);
    if (input.type === 'transcript.missing') return callAgain(run, input);
    return input.type === 'hold.ready' ? requestAgain(run, input, tenant) : [];
  },
  dueAt(run, now) {
    if (run.ending) return null;
    // An open call returns the lease itself, if it ends too late.
    const { until = Infinity } = run.lease ?? {};
    const leaseEndsAt = run.step.at === 'model' && until <= now ? Infinity : until;
    return Math.min(dueAtOf(run, now), leaseEndsAt, givesUpAt(run));
  },
});
