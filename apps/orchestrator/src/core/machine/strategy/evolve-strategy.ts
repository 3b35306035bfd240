import type { Cue, TranscriptEntry } from '@belay/messages';
import type { StrategyMoved } from '../events.ts';
import { append } from '../model/transcript.ts';
import { type ActiveRun, callsOf } from '../state.ts';
import { retaking } from '../tools/earlier-tries.ts';
import { retrying } from '../tools/effects.ts';
import { withOwnCalls } from '../tools/own-calls.ts';

export const cued = (run: ActiveRun, cue: Cue): Pick<ActiveRun, 'cues'> => ({
  cues: [...run.cues, cue],
});

function cuesAfter(
  { cues: [cue, ...cues], lookups }: ActiveRun,
  { looksUp }: StrategyMoved,
  openCalls: number,
): Partial<ActiveRun> {
  if (looksUp) return { cues, lookups: { start: cue } };
  return lookups?.start && cues.length + openCalls === 0
    ? { cues: [lookups.start], lookups: {} }
    : { cues };
}

export function afterMove(run: ActiveRun, event: StrategyMoved): Partial<ActiveRun> {
  const { move, say, hint, withoutTools, aside, models, endsWaitsOf = [] } = event;
  const { calls, teamEffects } = retaking(run, event.calls ?? []);
  const said: TranscriptEntry[] = [
    ...(say ? [{ role: 'user', text: say } as const] : []),
    ...(event.found
      ? [{ role: 'user', text: event.found, isHint: true, isFound: true } as const]
      : []),
    ...(hint ? [{ role: 'user', text: hint, isHint: true } as const] : []),
  ];
  const open = withOwnCalls(callsOf(run), calls, run.activeMs).map((call) =>
    endsWaitsOf.some((start) => call.key?.startsWith(start))
      ? { ...call, isCalledOff: true }
      : call,
  );
  return {
    teamEffects,
    ...(event.isRetry && retrying(run)),
    ...(say && {
      said: { text: say, turns: (run.cut?.turns ?? 0) + run.transcript.turnBounds.length },
    }),
    ...cuesAfter(run, event, open.length),
    memo: run.memo.merge(Object.entries(event.remember ?? {})),
    transcript: said.length > 0 ? append(run.transcript, said) : run.transcript,
    asking: { withoutTools, aside, models },
    unchecked: move === 'finish' ? { stage: 'output', value: event.output } : undefined,
    step: open.length > 0 ? { at: 'tools', calls: open } : { at: 'between' },
  };
}
