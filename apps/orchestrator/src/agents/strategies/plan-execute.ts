import { type Move, PlanSettings, type StrategyRun } from '@belay/messages';
import type { BuiltInStrategy } from './built-in.ts';

const PLANNER =
  "You plan an assistant's work. Each step is one short instruction that the assistant can carry out with its " +
  'tools. Use as few steps as will do, and none for the final answer or for what has been done.';

const ASKS_FOR_A_PLAN = /^\W*REPLAN\b/;

const settingsOf = ({ agent }: StrategyRun) => PlanSettings.parse(agent.plan ?? {});

function askPlanner(run: StrategyRun, say: string, remember?: Record<string, unknown>): Move {
  const { maxSteps: maxItems, models } = settingsOf(run);
  const steps = { type: 'array', maxItems, items: { type: 'string' } };
  const schema = { type: 'object', required: ['steps'], properties: { steps } };
  return { type: 'consult', instructions: PLANNER, say, schema, models, remember };
}

function replan(run: StrategyRun, why: string): Move {
  const replans = Number(run.recall('replans') ?? 0);
  if (replans < settingsOf(run).maxReplans)
    return askPlanner(run, `${why}\nPlan what is left.`, { replans: replans + 1 });
  const message = `No plan worked after ${replans} new ones. ${why}`;
  return { type: 'fail', code: 'plan_failed', message };
}

function askForAnswer({ agent: { output } }: StrategyRun, undone: string[]): Move {
  const say = [
    undone.length > 0 &&
      `No turns are left for these steps, so say that they are undone: ${undone.join('; ')}`,
    'Now give your final answer to the request.',
    output?.schema &&
      `Give it as JSON alone, meeting this JSON Schema: ${JSON.stringify(output.schema)}`,
  ];
  return {
    type: 'ask',
    say: say.filter(Boolean).join('\n'),
    withoutTools: true,
    remember: { todo: [] },
  };
}

/** `todo` begins with the step in hand, and is empty once the answer is asked for. */
function askForStep(run: StrategyRun, todo: string[]): Move {
  const [step, ...later] = todo;
  if (step === undefined || run.turnsLeft <= 1) return askForAnswer(run, todo);
  const say = [
    `Do this step of the plan, and no other: ${step}`,
    later.length > 0 && `Later steps: ${later.join('; ')}`,
    'Then say what came of it. If it cannot be done, or the plan no longer fits, begin with REPLAN and say why.',
  ];
  return { type: 'ask', say: say.filter(Boolean).join('\n'), isRetry: true, remember: { todo } };
}

export const planExecute: BuiltInStrategy = {
  settingsKey: 'plan',
  minTurns: 2,
  brief: () => ({ statesSchema: true }),
  next(cue, run) {
    const todo = (run.recall('todo') ?? []) as string[];
    switch (cue.type) {
      case 'opinion':
        return cue.error === undefined
          ? askForStep(run, (cue.value as { steps: string[] }).steps)
          : replan(run, `The last plan could not be read. ${cue.error}`);
      case 'results':
        return run.turnsLeft <= 1 && todo.length > 0 ? askForAnswer(run, todo) : { type: 'ask' };
      case 'answer':
        if (todo.length === 0) return { type: 'finish', output: cue.text };
        if (!ASKS_FOR_A_PLAN.test(cue.text)) return askForStep(run, todo.slice(1));
        if (run.turnsLeft <= 2) return askForAnswer(run, todo);
        return replan(run, `The step "${todo[0]}" ended with: ${cue.text.slice(0, 1000)}`);
      default:
        return askPlanner(run, 'Plan the answer to the last request.');
    }
  },
};
