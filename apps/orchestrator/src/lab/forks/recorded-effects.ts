import { BelayError, type Effect } from '@belay/messages';
import type { Key } from '@belay/store';
import { identityOf } from '../../core/machine/body/own-steps.ts';
import type { RunEvent, RunStarted, StepEvent } from '../../core/machine/events.ts';
import { advance } from '../../core/machine/evolve-steps.ts';
import { started } from '../../core/machine/evolve.ts';
import { callsOf } from '../../core/machine/state.ts';
import { ANY_TOOL, callDigestOf } from '../../core/machine/tools/effects.ts';

export type Journal = [RunStarted, ...RunEvent[]];

const isStep = ({ type }: RunEvent): boolean => type === 'run.stopping' || !type.startsWith('run.');

/** Every call that a run or its team made or may have made, and those that it had inherited. */
export function effectsOf(key: Key, [first, ...events]: Journal): Effect[] {
  let run = started(first, { ...key, now: 0 });
  const inDoubt: Effect[] = [];
  for (const event of events.filter(isStep) as StepEvent[]) {
    if (event.type === 'tool.finished' && event.error?.code === 'outcome_unknown') {
      if (event.child)
        throw new BelayError(
          'conflict',
          `Nobody knows what its child "${event.child.runId}" did, so a fork could do it again. Start a new run.`,
        );
      const call = callsOf(run).find(({ id }) => id === event.callId);
      const spellings = call?.phase === 'tool' ? [call.arguments, call.trail.proposed] : [];
      inDoubt.push({
        tool: event.tool,
        digests: spellings.map((args) =>
          callDigestOf(event.tool, identityOf(run, event.tool, args)),
        ),
        idempotencyKey: event.callId,
        source: { runId: key.id, seq: run.eventCount + 1 },
      });
    }
    run = advance(run, event, 0);
  }
  const { settled = [], open = [] } = run.teamEffects ?? {};
  return [...settled, ...open, ...run.effects, ...inDoubt].filter(
    ({ isWait, tool }) => !isWait && tool !== ANY_TOOL,
  );
}

/** Stands for whatever a run that is still open may yet do. */
export const possibleEffectOf = (runId: string): Effect => ({
  tool: ANY_TOOL,
  digests: [],
  idempotencyKey: '',
  source: { runId, seq: 0 },
});
