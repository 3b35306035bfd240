import { pausesOver, type Settings } from '@belay/access';
import { objectionOfTenant } from '@belay/rules';
import { factsOf } from '../../runs/gate.ts';
import type { Next } from '../events.ts';
import { end, stop } from '../moves.ts';
import type { ActiveRun } from '../state.ts';
import { ofCall, refuse, UNREPORTED, WITHDRAWN } from '../tools/call-events.ts';
import { onToolFinished } from '../tools/decide-calls.ts';
import { givesUpAt, isCounted, openCallsOf, type OrderedCall } from './client-calls.ts';

const BELAY = { name: 'belay', via: 'run' } as const;

/** tool-runner has the last word on a worker's call. For a client's, the run has it. */
function objectionTo(run: ActiveRun, call: OrderedCall, { policy }: Settings): Next[] {
  const proposal = { tool: call.tool, args: call.arguments, run: factsOf(run) };
  const outcome = objectionOfTenant(policy.rules, proposal, call.approved);
  return outcome
    ? onToolFinished(run, { id: call.commandId, outcome, activeMs: 0, attempts: 0 })
    : [];
}

/** A turn's calls go out together, and the reply is on disk before it leaves. */
function release(run: ActiveRun, calls: OrderedCall[], settings: Settings): Next[] {
  // The run went on after the backup was made, and may have released them then.
  if ((settings.restores ?? 0) > (run.head.restores ?? 0))
    return stop(run, { status: 'cancelled', by: BELAY });
  const paused = calls.find(({ tool }) => pausesOver(settings, { ...run.head, tool }).length > 0);
  if (paused?.notice?.kind === 'paused') return [];
  if (paused)
    return [
      {
        type: 'tool.noticed',
        ...ofCall(paused),
        number: paused.notices,
        notice: { kind: 'paused' },
      },
    ];
  const objections = calls.flatMap((call) => objectionTo(run, call, settings));
  return objections.length > 0 ? objections : [{ type: 'client.replied', finish: 'complete' }];
}

function unattended(run: ActiveRun, now: number): Next[] {
  if (now < givesUpAt(run)) return [];
  const { request, reply } = run.client ?? {};
  return request || run.step.at === 'tools'
    ? stop(run, { status: 'cancelled', by: BELAY })
    : [end({ status: 'completed', output: reply?.text ?? '' })];
}

/** Undefined where the run goes on as any other does. */
export function nextOfClient(run: ActiveRun, now: number, settings: Settings): Next[] | undefined {
  if (!run.client) return undefined;
  const open = openCallsOf(run);
  const counted = open.filter((call) => isCounted(run, call));
  const [first] = counted;
  if (run.stopping)
    return (
      first && [
        first.isReleased
          ? { ...refuse(first, UNREPORTED), mayHaveActed: true }
          : { ...refuse(first, WITHDRAWN), handOuts: 0 },
      ]
    );
  if (!run.client.request?.isAttended) return unattended(run, now);
  return first && counted.length === open.length ? release(run, counted, settings) : undefined;
}
