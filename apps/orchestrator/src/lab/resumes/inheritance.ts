import type { Recorded } from '@belay/durable';
import { type AgentDefinition, isWorkflow, type Tally } from '@belay/messages';
import type { Key } from '@belay/store';
import type { RunEvent, RunStarted, StepEvent } from '../../core/machine/events.ts';
import { spentAgainstCap } from '../../core/machine/model/caps.ts';
import { type Call, callsOf } from '../../core/machine/state.ts';
import { headOf } from '../../core/machine/tools/evolve-calls.ts';
import type { CallVerdict } from '../../core/machine/tools/verdicts.ts';
import { type GateContext, judgeCalls } from '../../core/runs/gate.ts';
import { Retelling } from './retelling.ts';
import { retellWorkflow } from './workflow-retries.ts';

/** What tells only of how the run was ended, and so is not inherited. */
function isOfTheEnd(event: StepEvent, isStopping: boolean): boolean {
  if (event.type === 'model.answered') return event.finish === 'refused';
  if (event.type === 'approval.closed') return isStopping;
  if (event.type !== 'tool.finished') return event.type === 'run.stopping';
  return event.error?.code === 'withdrawn' || event.error?.code === 'outcome_unknown';
}

/** How a call that the failure left open goes on. A decision that was made still stands. */
function reopening(call: Call, inDoubtSince?: number): CallVerdict | undefined {
  if (call.phase === 'approval')
    return {
      action: 'reopen',
      terms: {
        arguments: call.arguments,
        approved: call.approved ?? [],
        thenAsk: [...call.by, ...(call.thenAsk ?? [])],
      },
    };
  if (call.phase !== 'tool') return undefined;
  const { arguments: args, approved, thenAsk } = call;
  return { action: 'reopen', terms: { arguments: args, approved, thenAsk, inDoubtSince } };
}

const isAtTheGate = (call: Call): boolean =>
  call.phase === 'proposed' && call.unjudged === undefined;

/** When each call that may have happened was first asked for. */
function doubtsOf(journal: Recorded<RunEvent>[]): Map<string, number | undefined> {
  const askedAt = new Map<string, number>();
  const doubts = new Map<string, number | undefined>();
  for (const { at, events } of journal) {
    for (const event of events) {
      if (event.type === 'tool.requested') {
        askedAt.set(event.callId, at);
        doubts.set(event.callId, event.order.inDoubtSince);
      } else if (
        event.type === 'tool.finished' &&
        (event.mayHaveActed ?? event.error?.code === 'outcome_unknown')
      ) {
        doubts.set(event.callId, doubts.get(event.callId) ?? askedAt.get(event.callId));
      }
    }
  }
  return doubts;
}

type Answered = StepEvent & { type: 'model.answered' };

function retellAgent(key: Key, first: RunStarted, events: StepEvent[]): Retelling {
  const told = new Retelling(key, first);
  let isStopping = false;
  for (const event of events) {
    isStopping ||= event.type === 'run.stopping';
    if (isOfTheEnd(event, isStopping)) told.skip();
    else told.add(event);
  }
  return told;
}

/** Replays a failed run up to its last finished step, as the start of another. */
export async function inherit(
  key: Key,
  journal: Recorded<RunEvent>[],
  {
    budget,
    thread,
    spent,
    gateContext,
  }: Pick<AgentDefinition, 'budget' | 'thread'> & { spent: Tally; gateContext: GateContext },
): Promise<{ first: RunStarted; verdicts: CallVerdict[] } | undefined> {
  const [first, ...events] = journal.flatMap((entry) => entry.events);
  if (first?.type !== 'run.started') return undefined;

  const end = events.find((event) => event.type === 'run.ended');
  if (!end) return undefined;
  const steps = events.slice(0, events.indexOf(end)) as StepEvent[];
  const told = isWorkflow(first.definition)
    ? retellWorkflow(key, first, steps)
    : retellAgent(key, first, steps);
  const answer = steps.findLast(
    (event): event is Answered => event.type === 'model.answered' && event.finish !== 'refused',
  );

  const { run } = told;
  // It failed while it waited for its thread, and so hands on what it was given.
  const waiting = run.step.at === 'thread' ? run.step : undefined;
  const calls = callsOf({ ...run, step: waiting?.next ?? run.step });
  // Calls that came on the last turn never reached the gate.
  const judged =
    answer && calls.some(isAtTheGate) ? await judgeCalls(run, answer, gateContext) : [];
  const doubts = doubtsOf(journal);
  const verdicts =
    waiting?.verdicts ??
    calls.flatMap((call, i) =>
      isAtTheGate(call) ? (judged[i] as CallVerdict) : (reopening(call, doubts.get(call.id)) ?? []),
    );
  const open = calls.map((call): Call => {
    if (call.phase === 'done') return { ...call, activeMs: 0 };
    const isReopened = call.phase === 'approval' || call.phase === 'tool';
    const kept = isReopened
      ? { ...headOf(call), trail: call.trail, phase: 'proposed' as const }
      : call;
    return { ...kept, activeAt: 0 };
  });
  const inherited = told.inherited(spentAgainstCap({ ...run, spent }), open);
  const definition = {
    ...first.definition,
    budget,
    thread: first.definition.thread && { ...first.definition.thread, budget: thread?.budget },
  };
  return { first: { ...first, definition, state: run.state, inherited }, verdicts };
}
