import type { ToolFinished, ToolOutcome } from '@belay/messages';
import { eventsOfStop } from '../machine/body/decide-body.ts';
import { advance } from '../machine/evolve-steps.ts';
import type { ActiveRun } from '../machine/state.ts';
import type { CallVerdict } from '../machine/tools/verdicts.ts';
import { type GateContext, judgeOwnCalls } from './gate.ts';

/** The body's stop that a result brings, if this state of the run is the one that it follows. */
export function stopIn(
  { body }: ActiveRun,
  { id, outcome }: ToolFinished,
): ToolOutcome | undefined {
  if (!body || outcome.kind !== 'succeeded') return undefined;
  if (id === body.commandId) return outcome;
  const { ahead } = outcome;
  return ahead?.count === body.count ? { kind: 'succeeded', result: ahead.stop } : undefined;
}

/** Judging a stop's steps as it arrives spares each a message to the run itself, and a write. */
export async function judgeSteps(
  run: ActiveRun,
  stop: ToolOutcome,
  gateContext: GateContext,
): Promise<CallVerdict[] | undefined> {
  const [event] = eventsOfStop(run, stop);
  if (event?.type !== 'body.stopped' || !event.calls?.length) return undefined;
  const verdicts = await judgeOwnCalls(advance(run, event, 0), gateContext);
  return event.calls.map(({ id }) => verdicts[id] as CallVerdict);
}
