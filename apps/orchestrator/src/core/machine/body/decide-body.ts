import { hash } from 'node:crypto';
import { deriveId } from '@belay/durable';
import {
  type BodyEnding,
  BodyStop,
  compiled,
  type ToolNoticed,
  type ToolOutcome,
} from '@belay/messages';
import { askValidator } from '../contract/decide-contract.ts';
import type { BodyEvent, Next } from '../events.ts';
import type { JudgedResult } from '../inputs.ts';
import { end, stop, timedOut } from '../moves.ts';
import type { PendingDecision } from '../pending-decision.ts';
import { activeMsLeft, type ActiveRun, type Body } from '../state.ts';
import { eventsOfMove, ownCalls } from '../strategy/decide-strategy.ts';
import { onCallsJudged } from '../tools/decide-calls.ts';
import { outcomeOf } from './evolve-body.ts';

// An async workflow's body is told of its steps as they end. Between two rounds no worker has it.

const MAX_STEPS = 20_000;
/** Of its input and its steps' results, which a worker may have to read again. */
const MAX_CHARACTERS = 64_000_000;

const failure = (message: string): BodyEnding => ({ failure: { message } });

const hasNews = ({ body, stopping, cues }: ActiveRun): boolean =>
  !body?.commandId && !stopping && !body?.ending && cues.length > 0;

const resumed = (run: ActiveRun, at: number): BodyEvent & { type: 'body.resumed' } => ({
  type: 'body.resumed',
  id: deriveId('call', run.tenant, run.id, 'body', run.eventCount),
  at,
});

export function nextOfBody(run: ActiveRun, now: number): Next[] {
  const { body, step, stopping, unchecked } = run;
  if (body?.commandId) return [];
  if (hasNews(run)) return [resumed(run, Math.floor(Math.max(now, body?.at ?? 0)))];
  if (step.at === 'tools') return [];
  if (stopping) return [end(stopping)];
  if (unchecked) return [askValidator(run, unchecked.stage)];
  const ending = body?.ending ?? failure('The body waits, and has no step open.');
  if ('output' in ending)
    return eventsOfMove(run, { type: 'finish', output: ending.output ?? null });
  const { message, code } = ending.failure;
  return eventsOfMove(run, {
    type: 'fail',
    message,
    code: code === 'budget_exceeded' ? code : 'step_failed',
  });
}

function stopOf(body: Body, outcome: ToolOutcome): BodyStop | BodyEnding {
  if (outcome.kind !== 'succeeded')
    return failure(`No worker could run the body. ${'message' in outcome ? outcome.message : ''}`);
  const { data } = compiled(BodyStop).safeParse(outcome.result);
  if (!data)
    return failure('A worker answered for the body with something else. Serve it with the SDK.');
  if (body.steps + data.steps.length > MAX_STEPS)
    return failure(`A run takes up to ${MAX_STEPS} steps. Split the workflow, or use a batch.`);
  if (body.characters > MAX_CHARACTERS && !data.ending)
    return failure(`A run's steps give up to ${MAX_CHARACTERS} characters. Pass on less.`);
  return data;
}

export function eventsOfStop(run: ActiveRun, outcome: ToolOutcome): Next[] {
  const body = run.body as Body;
  if (run.stopping) return [{ type: 'body.stopped' }];
  const found = stopOf(body, outcome);
  if (!('steps' in found)) return [{ type: 'body.stopped', end: found }];
  const { steps, withdrawn, ending } = found;
  if (steps.length > 0 && activeMsLeft(run) === 0)
    return [...stop(run, timedOut(run)), { type: 'body.stopped' }];
  const keyed = steps.map(({ mark, ...step }, i) => ({ ...step, key: String(body.steps + i) }));
  return [
    {
      type: 'body.stopped',
      calls: ownCalls(run, keyed),
      marks: steps.map(({ mark }) => mark),
      withdrawn,
      end: ending,
    },
  ];
}

export function onBodyStopped(
  pending: PendingDecision,
  { outcome, verdicts }: Pick<JudgedResult, 'outcome' | 'verdicts'>,
  isAhead?: true,
): void {
  for (const event of eventsOfStop(pending.run, outcome)) {
    const isStop = event.type === 'body.stopped';
    pending.add(isStop ? { ...event, isAhead } : event);
    if (!isStop || !event.calls || !verdicts) continue;
    const byId = event.calls.map(({ id }, i) => [id, verdicts[i]]);
    onCallsJudged(pending, { type: 'calls.judged', verdicts: Object.fromEntries(byId) });
  }
}

/** A worker's round counts only if it is the very one that the run would tell the body now. */
export function onBodyAhead(pending: PendingDecision, { outcome, verdicts }: JudgedResult): void {
  const { run } = pending;
  const ahead = outcome.kind === 'succeeded' && outcome.ahead;
  if (!ahead || !hasNews(run) || ahead.count !== run.body?.count) return;
  if (ahead.heard !== hash('sha256', JSON.stringify(run.cues.flatMap(outcomeOf)))) return;
  pending.add({ ...resumed(run, ahead.at), isAhead: true });
  onBodyStopped(pending, { outcome: { kind: 'succeeded', result: ahead.stop }, verdicts }, true);
}

export function onBodyNotice(
  { body, definition }: ActiveRun,
  { number, notice }: ToolNoticed,
): Next[] {
  if (!body || number <= body.notices) return [];
  return [{ type: 'step.noticed', tool: definition.body?.tool ?? '', number, notice }];
}
