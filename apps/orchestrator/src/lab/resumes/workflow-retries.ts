import type { Recorded } from '@belay/durable';
import type { Cue } from '@belay/messages';
import type { Key } from '@belay/store';
import { isCaught, ON_FAILURE, placeOf } from '../../agents/workflows/places.ts';
import type { OwnCall, RunEvent, RunStarted, StepEvent } from '../../core/machine/events.ts';
import { type ActiveRun, type Call, callsOf } from '../../core/machine/state.ts';
import { withOwnCalls } from '../../core/machine/tools/own-calls.ts';
import { Retelling } from './retelling.ts';

// A workflow goes on from just before it heard of the failure that ended it. A failure that it had acted on stands.

type Failed = Cue & { type: 'outcome' };

const failuresIn = ({ cues }: ActiveRun): Failed[] =>
  cues.filter((cue): cue is Failed => cue.type === 'outcome' && cue.error !== undefined);

const isFatal = ({ cues: [cue], definition }: ActiveRun): boolean =>
  cue?.type === 'outcome' && cue.error !== undefined && !isCaught(definition, placeOf(cue.key));

export function hasRunOnFailure(journal: Recorded<RunEvent>[]): boolean {
  const [first, ...events] = journal.flatMap((entry) => entry.events);
  if (first?.type !== 'run.started' || !first.definition.onFailure) return false;
  const calls = events.flatMap((event) => (event.type === 'strategy.moved' && event.calls) || []);
  return calls.some(({ key = '' }) => placeOf(key)[0] === ON_FAILURE);
}

/** Where the workflow's own moves stop counting, and the keys of the failed steps that it had yet to act on then. */
function cutOf(key: Key, first: RunStarted, events: StepEvent[]) {
  const lastRound = events.findLastIndex(({ type }) => type === 'body.resumed');
  const wentOn = events
    .slice(lastRound)
    .some((event) => event.type === 'body.stopped' && event.marks && !event.end);
  const told = new Retelling(key, first);
  let at = 0;
  for (const event of events) {
    const isCut =
      event.type === 'run.stopping' ||
      (at === lastRound && !wentOn) ||
      (event.type === 'strategy.moved' && isFatal(told.run));
    if (isCut) break;
    told.add(event);
    at++;
  }
  return { at, keys: new Set(failuresIn(told.run).map((cue) => cue.key)) };
}

/** It has not ended of itself, so it stays open as it was. A decision that came too late to be followed is asked for again. */
const isLeftOpen = (event: StepEvent | undefined, next?: StepEvent): boolean =>
  event?.type === 'approval.closed'
    ? isLeftOpen(next)
    : event?.type === 'tool.finished' &&
      (Boolean(event.mayHaveActed) ||
        ['withdrawn', 'outcome_unknown'].includes(event.error?.code ?? ''));

/** Retells a failed workflow, with each step that is to be tried again open once more. */
export function retellWorkflow(key: Key, first: RunStarted, events: StepEvent[]): Retelling {
  const cut = cutOf(key, first, events);
  const told = new Retelling(key, first);
  const made = new Map<string, OwnCall>();
  const retried: Call[] = [];
  for (const [i, event] of events.entries()) {
    if (!('callId' in event)) {
      const isOwn = i < cut.at;
      if (isOwn && (event.type === 'strategy.moved' || event.type === 'body.stopped'))
        for (const call of event.calls ?? []) made.set(call.id, call);
      if (isOwn || event.type === 'event.received') told.add(event);
      else told.skip();
      continue;
    }
    const call = callsOf(told.run).find(({ id }) => id === event.callId);
    const isUnheard = call && (i >= cut.at || cut.keys.has(call.key ?? ''));
    if (!call || (isUnheard && isLeftOpen(event, events[i + 1]))) {
      told.skip();
      continue;
    }
    told.add(event);
    if (isUnheard && event.type === 'tool.finished' && event.error) {
      const own = made.get(call.id) ?? ownCallOf(first, call);
      retried.push(...withOwnCalls([], [{ ...own, nth: call.nth }], 0));
    }
  }
  const { run } = told;
  const calls = [...callsOf(run), ...retried];
  const cues = run.cues.filter((cue) => cue.type !== 'outcome' || !cue.error);
  told.run = { ...run, cues, ...(calls.length > 0 && { step: { at: 'tools', calls } }) };
  return told;
}

/** Of one that the run has inherited. */
function ownCallOf({ inherited }: RunStarted, { id, tool, key, trail }: Call): OwnCall {
  const given = inherited?.calls.find((call) => call.id === id);
  const unjudged = given?.phase === 'proposed' ? given.unjudged : undefined;
  const waited = given?.phase === 'wait' && argumentsOf(given.awaited);
  return { id, tool, key, arguments: unjudged ?? JSON.stringify(waited || trail.proposed) };
}

function argumentsOf({
  kind,
  question,
  schema,
  name,
  since,
  until,
}: (Call & { phase: 'wait' })['awaited']): object {
  const seconds = until === undefined ? undefined : Math.max(0, until - since) / 1000;
  return kind === 'sleep' ? { seconds } : { question, schema, name, timeoutSeconds: seconds };
}
