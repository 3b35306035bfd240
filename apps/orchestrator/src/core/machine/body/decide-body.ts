import { deriveId } from '@belay/durable';
import { type BodyEnding, BodyStop, type ToolFinished, type ToolNoticed } from '@belay/messages';
import { askValidator } from '../contract/decide-contract.ts';
import type { Next } from '../events.ts';
import { end, stop, timedOut } from '../moves.ts';
import { activeMsLeft, type ActiveRun, type Body } from '../state.ts';
import { eventsOfMove, ownCalls } from '../strategy/decide-strategy.ts';

// An async workflow's body is told of its steps as they end. Between two rounds no worker has it.

const MAX_STEPS = 20_000;
/** Of its input and its steps' results, which a worker may have to read again. */
const MAX_CHARACTERS = 64_000_000;

const failure = (message: string): { ending: BodyEnding } => ({ ending: { failure: { message } } });

export function nextOfBody(run: ActiveRun, now: number): Next[] {
  const { body, step, stopping, cues, unchecked } = run;
  if (body?.commandId) return [];
  if (!stopping && !body?.ending && cues.length > 0) {
    const id = deriveId('call', run.tenant, run.id, 'body', run.eventCount);
    return [{ type: 'body.resumed', id, at: Math.max(now, body?.at ?? 0) }];
  }
  if (step.at === 'tools') return [];
  if (stopping) return [end(stopping)];
  if (unchecked) return [askValidator(run, unchecked.stage)];
  const { ending } = body?.ending ? body : failure('The body waits, and has no step open.');
  if (!ending || 'output' in ending)
    return eventsOfMove(run, { type: 'finish', output: ending?.output ?? null });
  const { message, code } = ending.failure;
  return eventsOfMove(run, {
    type: 'fail',
    message,
    code: code === 'budget_exceeded' ? code : 'step_failed',
  });
}

function stopOf(body: Body, { outcome }: ToolFinished): BodyStop | ReturnType<typeof failure> {
  if (outcome.kind !== 'succeeded')
    return failure(`No worker could run the body. ${'message' in outcome ? outcome.message : ''}`);
  const { data } = BodyStop.safeParse(outcome.result);
  if (!data)
    return failure('A worker answered for the body with something else. Serve it with the SDK.');
  if (body.steps + data.steps.length > MAX_STEPS)
    return failure(`A run takes up to ${MAX_STEPS} steps. Split the workflow, or use a batch.`);
  if (body.characters > MAX_CHARACTERS && !data.ending)
    return failure(`A run's steps give up to ${MAX_CHARACTERS} characters. Pass on less.`);
  return data;
}

export function onBodyFinished(run: ActiveRun, reply: ToolFinished): Next[] {
  const body = run.body as Body;
  if (run.stopping) return [{ type: 'body.stopped' }];
  const found = stopOf(body, reply);
  if (!('steps' in found)) return [{ type: 'body.stopped', end: found.ending }];
  const { steps, ending } = found;
  if (steps.length > 0 && activeMsLeft(run) === 0)
    return [...stop(run, timedOut(run)), { type: 'body.stopped' }];
  const keyed = steps.map(({ mark, ...step }, i) => ({ ...step, key: String(body.steps + i) }));
  return [
    {
      type: 'body.stopped',
      calls: ownCalls(run, keyed),
      marks: steps.map(({ mark }) => mark),
      end: ending,
    },
  ];
}

export function onBodyNotice(
  { body, definition }: ActiveRun,
  { number, notice }: ToolNoticed,
): Next[] {
  if (!body || number <= body.notices) return [];
  return [{ type: 'step.noticed', tool: definition.body?.tool ?? '', number, notice }];
}
