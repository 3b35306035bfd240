import { deriveId } from '@belay/durable';
import { EMPTY_TALLY, type ModelAnswer, type TranscriptEntry } from '@belay/messages';
import type { Key } from '@belay/store';
import type { RunEvent, RunStarted, StepEvent } from '../../core/machine/events.ts';
import { systemEntry } from '../../core/machine/model/prompts.ts';
import { append, EMPTY_TRANSCRIPT } from '../../core/machine/model/transcript.ts';
import { type Call, callsOf } from '../../core/machine/state.ts';
import { headOf } from '../../core/machine/tools/evolve-calls.ts';
import { NO_TRAIL } from '../../core/machine/tools/own-calls.ts';
import { type Inherited, Retelling } from '../resumes/retelling.ts';
import type { Journal } from './recorded-effects.ts';

/**
 * How many events a fork keeps. It goes on before a model is asked, or just after calls were
 * proposed, so that every call meets the gate anew and no approval carries over.
 */
export function keptFor(events: Journal, seq: number, hasInput: boolean): number {
  const proposes = (event?: RunEvent): boolean =>
    (event?.type === 'model.answered' || event?.type === 'strategy.moved') &&
    Boolean(event.calls?.length);
  const isOfAModel = (event: RunEvent): boolean => event.type === 'model.answered';
  for (let kept = seq - 1; kept > 1; kept--) {
    if (proposes(events[kept - 1]) && !hasInput) return kept;
    // Up to the first answer there is nothing to keep, and the input can still be replaced.
    if (events[kept]?.type === 'model.requested')
      return events.slice(0, kept).some(isOfAModel) ? kept : 1;
  }
  return 1;
}

const boundOf = (entry: TranscriptEntry): number => append(EMPTY_TRANSCRIPT, [entry]).tokenBound;

/** Signed reasoning is bound to the prompt that it was made for. */
function underPrompt(inherited: Inherited, system: TranscriptEntry): Inherited {
  const [old = system, ...rest] = inherited.entries;
  if (JSON.stringify(old) === JSON.stringify(system)) return inherited;
  const unsigned = rest.map((entry) =>
    entry.role === 'assistant' ? { ...entry, native: undefined } : entry,
  );
  const tokenBound = inherited.tokenBound - boundOf(old) + boundOf(system);
  return { ...inherited, entries: [system, ...unsigned], tokenBound };
}

function argumentsOfOwnCalls(events: RunEvent[]): Map<string, string> {
  const calls = events.flatMap((event) => (event.type === 'strategy.moved' && event.calls) || []);
  return new Map(calls.map((call) => [call.id, call.arguments]));
}

interface Point {
  inherited: Inherited;
  state: RunStarted['state'];
  /** The model's answer whose calls are open. */
  answer?: ModelAnswer;
}

/** What the fork that begins with `first` takes over from the first `kept` events of a run. */
export function pointOf(
  key: Key,
  events: Journal,
  kept: number,
  first: RunStarted,
  hasInput: boolean,
): Point {
  const isAnew = kept === 1 && !events[0].inherited;
  const told = new Retelling(key, isAnew ? first : events[0]);
  const entered = events.find(({ type }) => type === 'thread.entered');
  const earlier = kept > 1 ? events.slice(1, kept) : entered ? [entered] : [];
  for (const event of earlier as StepEvent[]) told.add(event);

  const { run } = told;
  const own = argumentsOfOwnCalls(events);
  const last = events[kept - 1];
  const answer = last?.type === 'model.answered' ? last : undefined;
  const calls = callsOf(run).map((call): Call => {
    const isOpen = ['proposed', 'approval', 'tool'].includes(call.phase) || own.has(call.id);
    if (!isOpen) return call;
    // A call's id is its idempotency key, so a call that is made again needs another.
    const id = deriveId('call', key.tenant, key.id, 'fork', call.id);
    const unjudged = answer ? undefined : (own.get(call.id) ?? argumentsOf(call, events[0]));
    return { ...headOf(call), id, activeAt: 0, trail: NO_TRAIL, phase: 'proposed', unjudged };
  });
  const base = underPrompt(told.inherited(EMPTY_TALLY, calls), systemEntry(first.definition));
  const carried = { ...base.carried, thread: run.thread } as NonNullable<Inherited['carried']>;
  const inherited: Inherited = {
    ...base,
    chapter: undefined,
    vault: { ...base.vault, ...first.vault },
    carried,
    ...(hasInput &&
      !isAnew && {
        unchecked: { stage: 'input', value: first.input },
        isRepairing: false,
        carried: { ...carried, cues: [], asking: undefined },
      }),
  };
  return { inherited, state: run.state, answer };
}

/** Of a call that the forked run had itself inherited. */
function argumentsOf(call: Call, { inherited }: RunStarted): string {
  const said = inherited?.entries.flatMap((entry) =>
    entry.role === 'assistant' ? entry.calls : [],
  );
  return (
    said?.find(({ ref }) => ref === call.ref)?.arguments ??
    ((call.phase === 'proposed' && call.unjudged) || JSON.stringify(call.trail.proposed ?? {}))
  );
}
