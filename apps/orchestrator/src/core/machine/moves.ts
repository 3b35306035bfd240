import { deriveId } from '@belay/durable';
import type { RunError } from '@belay/messages';
import { timedDigest } from '@belay/store';
import type { Next, RunEnded } from './events.ts';
import { compactionDue } from './model/compaction.ts';
import { activeMsLeft, type ActiveRun, type Ending, turnsLeft } from './state.ts';

// The moves that several decisions end with.

const MAX_REPEATS_OF_REJECTED = 3;

export function end(ending: Ending): RunEnded {
  return { type: 'run.ended', ending };
}

export function fail(code: RunError['code'], message: string): RunEnded {
  return end({ status: 'failed', error: { code, message } });
}

/** The end that a run has come to if it may make no further model call. */
export function limitReached(run: ActiveRun, needsTurn = true): RunEnded | undefined {
  if (activeMsLeft(run) === 0) return end(timedOut(run));
  if (run.repeatsOfRejected >= MAX_REPEATS_OF_REJECTED) {
    const message = `The model repeated a rejected call ${run.repeatsOfRejected} times. Tell it in its instructions what to do after a rejection.`;
    return fail('rejection_ignored', message);
  }
  const turns = run.turns - run.inheritedTurns;
  if (turnsLeft(run) > 0 || !needsTurn) return undefined;
  return fail(
    'max_turns',
    `The run was not finished after ${turns} turns. Raise maxTurns to allow more.`,
  );
}

export function timedOut({ definition: { maxActiveSeconds } }: ActiveRun): Ending {
  const message = `The run worked for ${maxActiveSeconds} s. Raise maxActiveSeconds to allow more.`;
  return { status: 'failed', error: { code: 'timeout', message } };
}

/** `from` is where in the agent's chain of models to start. The prompt's blocks are computed first. */
export function askModel(run: ActiveRun, from = 0): Next {
  const limit = limitReached(run);
  if (limit) return limit;
  const compaction = compactionDue(run);
  if (compaction) return compaction;
  const isTurn = !run.compacting && !run.asking?.aside;
  const computed = run.definition.contextBlocks?.filter(({ tool }) => isTurn && tool !== undefined);
  const { name, tool } = computed?.[run.blocks.length] ?? {};
  if (name && tool) {
    const id = deriveId('call', run.tenant, run.id, 'context', run.eventCount);
    return { type: 'context.requested', id, name, tool, from };
  }
  return {
    type: 'model.requested',
    id: `model_${timedDigest(run.createdAt, `${run.tenant} ${run.id} ${run.modelCalls}`)}`,
    from,
  };
}

/** A run with a model or tool call open must first learn what became of it. */
export function stop(run: ActiveRun, ending: Ending): Next[] {
  if (run.stopping) return [];
  return ['model', 'tools', 'custom', 'block'].includes(run.step.at) || run.body?.commandId
    ? [{ type: 'run.stopping', ending }]
    : [end(ending)];
}
