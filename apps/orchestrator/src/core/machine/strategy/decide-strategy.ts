import { deriveId } from '@belay/durable';
import { type Cue, messageOf, type Move, type StrategyRun } from '@belay/messages';
import { restore } from '@belay/pii';
import type { Strategies } from '../../../agents/strategies/strategies.ts';
import { askValidator } from '../contract/decide-contract.ts';
import type { Next, OwnCall, StrategyMoved } from '../events.ts';
import { askModel, end, stop, timedOut } from '../moves.ts';
import { activeMsLeft, type ActiveRun, callsOf, turnsLeft } from '../state.ts';
import { lookupsFor, onLookedUp } from '../tools/lookups.ts';
import { shownOutput } from '../tools/shown.ts';

const MAX_MESSAGE = 4000;

/** Gives ids to calls that no model made. */
export function ownCalls<Given extends { tool: string; arguments: unknown }>(
  run: ActiveRun,
  calls: Given[],
): (Given & OwnCall)[] {
  return calls.map((call, i) => ({
    ...call,
    id: deriveId('call', run.tenant, run.id, 'own', run.eventCount, i),
    arguments: JSON.stringify(call.arguments) ?? '',
  }));
}

function viewOf(run: ActiveRun): StrategyRun {
  const { id, head, definition: agent, memo, cues } = run;
  return {
    id,
    user: head.user,
    labels: head.labels,
    agent,
    turnsLeft: turnsLeft(run),
    openCalls: callsOf(run).length + cues.length - 1,
    recall: (name) => memo.get(name),
    unmasked: (value) => (agent.pii?.mode === 'placeholder' ? restore(value, run.vault) : value),
  };
}

function requirePossible(move: Move, { openCalls }: StrategyRun): void {
  if (move.type === 'call' && move.calls.length + openCalls === 0)
    throw new Error('It waits for its calls, and has none open.');
  if (move.type !== 'call' && move.type !== 'fail' && openCalls > 0)
    throw new Error(`It cannot ${move.type} while ${openCalls} of its calls are open.`);
}

/** A move that says nothing more than the event after it is not recorded. */
export function eventsOfMove(run: ActiveRun, move: Move): Next[] {
  const { remember, isRetry } = move;
  const moved: StrategyMoved = { type: 'strategy.moved', move: move.type, remember, isRetry };
  switch (move.type) {
    case 'ask': {
      const { say, hint, withoutTools } = move;
      const isPlain = !(say || hint || withoutTools || remember || isRetry || run.unchecked);
      return [isPlain ? askModel(run) : { ...moved, say, hint, withoutTools }];
    }
    case 'consult': {
      const { instructions, say, schema, models } = move;
      return [{ ...moved, aside: { instructions, say, schema }, models }];
    }
    case 'call':
      if (move.calls.length > 0 && activeMsLeft(run) === 0) return stop(run, timedOut(run));
      return [{ ...moved, calls: ownCalls(run, move.calls), endsWaitsOf: move.endsWaitsOf }];
    case 'finish': {
      const { output } = move;
      if (!run.definition.output)
        return [
          end({
            status: 'completed',
            output,
            shown: shownOutput(run, output),
            ...(run.isAnswerCut && { truncated: true }),
          }),
        ];
      const isTheAnswer = run.unchecked?.value === output && !remember;
      return [isTheAnswer ? askValidator(run, 'output') : { ...moved, output }];
    }
    case 'fail': {
      const error = {
        code: move.code ?? 'strategy_failed',
        message: move.message.slice(0, MAX_MESSAGE),
      };
      return stop(run, { status: 'failed', error });
    }
  }
}

/** A resumed run inherits the lookup that failed, and tries it once more. */
function lookAgain(run: ActiveRun, { key, error }: Cue & { type: 'outcome' }): Next[] | undefined {
  const start = run.lookups?.start;
  const mark = `looked again ${key} ${run.id}`;
  if (!error || !run.head.resumedFrom || run.memo.has(mark) || start?.type !== 'start')
    return undefined;
  const calls = lookupsFor({ ...run, lookups: undefined }, start.input).filter(
    (call) => call.key === key,
  );
  return [
    {
      type: 'strategy.moved',
      move: 'call',
      calls: ownCalls(run, calls),
      remember: { [mark]: true },
    },
  ];
}

export function followStrategy(run: ActiveRun, cue: Cue, strategies: Strategies): Next[] {
  const lookups = cue.type === 'start' ? lookupsFor(run, cue.input) : [];
  if (lookups.length > 0)
    return [{ type: 'strategy.moved', move: 'call', calls: ownCalls(run, lookups), looksUp: true }];
  if (cue.type === 'outcome' && run.lookups?.start)
    return lookAgain(run, cue) ?? onLookedUp(run, cue);

  const view = viewOf(run);
  let move: Move;
  try {
    move = strategies.of(run.definition).next(cue, view);
    requirePossible(move, view);
  } catch (error) {
    const message = `The strategy ${run.definition.strategy} failed. ${messageOf(error)}`;
    move = { type: 'fail', message };
  }
  return eventsOfMove(run, move);
}
