import type { BodyRound, Cue, StepOutcome } from '@belay/messages';
import { restore } from '@belay/pii';
import { digestOf } from '@belay/rules';
import { NO_ROUNDS, withRound } from '../code/rounds.ts';
import type { BodyEvent } from '../events.ts';
import { type ActiveRun, type Body, callsOf } from '../state.ts';
import { retaking } from '../tools/earlier-tries.ts';
import { withOwnCalls } from '../tools/own-calls.ts';

/** Most workers have heard all rounds but the last, so a command carries few. */
const MAX_RECENT_CHARACTERS = 4096;

const newBody = (run: ActiveRun): Body => ({
  seed: [run.id, run.head.span.traceId, run.head.span.spanId].join(' '),
  inputDigest: digestOf(inputOf(run) ?? null),
  told: NO_ROUNDS,
  unsaved: [],
  count: 0,
  steps: 0,
  characters: 0,
  marks: [],
  notices: 0,
});

export function outcomeOf(cue: Cue): StepOutcome[] {
  return cue.type === 'outcome'
    ? [{ step: Number(cue.key), result: cue.result, error: cue.error }]
    : [];
}

function inputOf({ cues: [cue], definition: { pii }, vault }: ActiveRun): unknown {
  if (cue?.type !== 'start') return undefined;
  return pii?.mode === 'placeholder' ? restore(cue.input, vault) : cue.input;
}

export function afterBodyEvent(run: ActiveRun, event: BodyEvent): Partial<ActiveRun> {
  const body = run.body ?? newBody(run);
  if (event.type === 'body.resumed') {
    const { id: commandId, at } = event;
    const outcomes = run.cues.flatMap(outcomeOf);
    const round: BodyRound = {
      at,
      after: body.at,
      input: inputOf(run),
      marks: body.marks,
      withdrawn: body.withdrawn,
      outcomes,
    };
    const characters = body.characters + JSON.stringify(round).length;
    // The step's command has carried the segments that were sealed before.
    const told = withRound(
      event.isAhead ? { ...body, unsaved: [] } : body,
      round,
      MAX_RECENT_CHARACTERS,
    );
    return {
      cues: [],
      body: {
        ...body,
        ...told,
        commandId,
        at,
        characters,
        count: body.count + 1,
        hasWaitEnded: false,
      },
    };
  }
  const { marks = [], withdrawn, end: ending } = event;
  const { calls, teamEffects } = retaking(run, event.calls ?? []);
  // The waits that it has withdrawn are called off, and at its end all open steps are.
  const left = new Set(withdrawn);
  const open = withOwnCalls(callsOf(run), calls, run.activeMs).map((call) =>
    (ending ?? left.has(Number(call.key))) ? { ...call, isCalledOff: true } : call,
  );
  const idle = { commandId: undefined, notices: 0, notice: undefined };
  // A command that a worker has answered has carried every sealed segment.
  const unsaved = event.marks && !event.isAhead ? [] : body.unsaved;
  return {
    body: { ...body, ...idle, unsaved, marks, withdrawn, ending, steps: body.steps + calls.length },
    // A withdrawn wait may just have expired. A resumed run would open it again, to swallow an event.
    cues: run.cues.filter((cue) => cue.type !== 'outcome' || !left.has(Number(cue.key))),
    teamEffects,
    step: open.length > 0 ? { at: 'tools', calls: open } : { at: 'between' },
  };
}
