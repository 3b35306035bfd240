import type { ModelCall, ModelCallSummary } from '@belay/messages';
import type { ModelWork } from '../../core/machine/events.ts';
import { modelCallOf } from '../../core/machine/model/model-commands.ts';
import type { ActiveRun } from '../../core/machine/state.ts';
import type { RunHappening } from '../../core/runs/happenings.ts';

export interface PastModelCall {
  summary: ModelCallSummary;
  call: ModelCall;
  /** As it was when it asked. */
  run: ActiveRun;
}

function purposeOf(run: ActiveRun, { aside, isRepair }: ModelCall): ModelCallSummary['purpose'] {
  if (run.compacting) return 'summary';
  return aside ? 'aside' : isRepair ? 'repair' : 'turn';
}

function begun({ after: run, seq, now }: RunHappening): PastModelCall | undefined {
  if (run.ending || run.step.at !== 'model') return undefined;
  const call = modelCallOf(run, run.step);
  const summary: ModelCallSummary = {
    number: run.modelCalls,
    seq,
    at: new Date(now).toISOString(),
    purpose: purposeOf(run, call),
    model: call.models[0] as string,
    attempts: [],
    status: 'open',
  };
  return { summary, call, run };
}

function ended(
  past: PastModelCall,
  status: ModelCallSummary['status'],
  tried: ModelWork['attempts'],
): PastModelCall {
  const attempts = tried.map(({ model, result }) => ({ model, result }));
  const { model } = attempts.findLast(({ result }) => result !== 'skipped') ?? past.summary;
  return { ...past, summary: { ...past.summary, model, attempts, status } };
}

/** A run makes one call at a time, so each is given as it ends, and an open one last. */
export async function* modelCallsIn(
  happenings: AsyncIterable<RunHappening>,
): AsyncGenerator<PastModelCall> {
  let open: PastModelCall | undefined;
  for await (const happening of happenings) {
    const { event, after } = happening;
    if (event.type === 'model.requested') open = begun(happening);
    else if (open && ('charge' in event || after.ending)) {
      const isAnswered = event.type === 'model.answered' || event.type === 'model.consulted';
      yield ended(
        open,
        isAnswered ? 'answered' : 'failed',
        'charge' in event ? event.attempts : [],
      );
      open = undefined;
    }
  }
  if (open) yield open;
}
