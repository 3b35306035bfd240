import { present, presentRepeat, presentWhole } from '../runs/presenting.ts';
import { withLastReply } from './client/last-reply.ts';
import type { Next } from './events.ts';
import { advance } from './evolve-steps.ts';
import { mayDraw } from './model/model-commands.ts';
import { type ActiveRun, type Call, callsOf, isFromModel } from './state.ts';
import { changedArgumentsOf } from './tools/evolve-calls.ts';

/** What the model is told is decided here, and stored, so that a replay never screens or masks anew. */
function presented(run: ActiveRun, event: Next): Next {
  if (event.type !== 'tool.finished' || event.told !== undefined) return event;
  const call = callsOf(run).find(({ id }) => id === event.callId) as Call;
  const { repeats, isAlreadyDone } = event;
  if (!isFromModel(call))
    return { ...event, ...(isAlreadyDone ? presentRepeat : presentWhole)(run, event) };
  const shown = present(run, event, {
    ref: call.ref,
    changedTo: changedArgumentsOf(call),
    repeats,
    isAlreadyDone,
  });
  return {
    ...event,
    ...shown,
    ...(event.stored && { result: null }),
    source: shown.isExcerpt && { runId: run.id, seq: run.eventCount + 1 },
  };
}

/** One decision as it is worked out. Each event applies at once, so the next step sees it. */
export class PendingDecision {
  readonly events: Next[] = [];
  hasEnded = false;

  constructor(
    public run: ActiveRun,
    readonly now: number,
  ) {}

  add(...events: Next[]): void {
    for (const event of events)
      this.apply(event.type === 'run.ended' ? withLastReply(this.run, event) : [event]);
  }

  private apply(events: Next[]): void {
    for (const plain of events) {
      const isDrawn = plain.type === 'model.requested' && mayDraw(this.run, plain.from);
      const event = isDrawn ? { ...plain, isDrawn } : presented(this.run, plain);
      this.events.push(event);
      if (event.type === 'run.ended') this.hasEnded = true;
      else this.run = advance(this.run, event, this.now);
    }
  }
}
