import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { BodyAhead, BodyRound, BodyStop } from '@belay/messages';
import { REFUND_RULES } from '../refund-story.ts';
import type { Dice } from '../world.ts';
import { BODY_TOOL, type Plot } from './plot.ts';
import { clerk, clerkAnswer, denialsBind, LEAD_POLICY } from './team.ts';

type Step = [tool: string, args: object];

const refund = (order: string, amount = 5): Step => ['refund', { order, amount }];
const own = (name: string): Step => ['step', { name, readOnly: true }];

/** Side by side. Each takes its steps in turn, and gives the last one's result. */
const lanesFor = (input: { amount: number }, withChild: boolean): Step[][] => [
  // The first is long enough to seal the rounds.
  [refund('x'.repeat(5000)), refund('second', input.amount)],
  [['belay_sleep', { seconds: 2 }], own('a'), own('b'), own('c'), refund('late')],
  [withChild ? ['clerk', { input: { ...input, order: 'delegated' } }] : refund('third')],
];

/** As the SDK replays a body of those lanes under `Promise.all`. It throws if its run has taken other steps. */
function stopAfter(rounds: BodyRound[], withChild: boolean): BodyStop {
  const lanes = lanesFor(rounds[0]?.input as { amount: number }, withChild);
  const laneOfStep: number[] = [];
  const results: unknown[] = [];
  let [steps, open]: [BodyStop['steps'], number] = [[], lanes.length];
  const goOn = (lane: number): void => {
    const [tool, args] = lanes[lane]?.shift() ?? [];
    if (!tool) return void open--;
    const step = laneOfStep.push(lane) - 1;
    steps.push({
      tool,
      arguments: tool === 'step' ? { ...args, step } : args,
      mark: `${step} ${lane}`,
    });
  };
  for (const [i, { marks, outcomes }] of rounds.entries()) {
    if (
      !isDeepStrictEqual(
        marks,
        steps.map(({ mark }) => mark),
      )
    )
      throw new Error('Bodies: a run has recorded other steps than its body proposed');
    steps = [];
    if (i === 0) lanes.forEach((_steps, lane) => goOn(lane));
    for (const { step, result, error } of outcomes) {
      if (error) return { steps: [], ending: { failure: error } };
      results[laneOfStep[step] as number] = result;
      goOn(laneOfStep[step] as number);
    }
  }
  return { steps, ending: open === 0 ? { output: results } : undefined };
}

/** It runs ahead even while other steps are open, which the SDK does not, so that its round is often not the run's. */
export function ownStep(
  body: NonNullable<Plot['body']>,
  rounds: BodyRound[],
  step: number,
  now: number,
): { result: string; ahead: BodyAhead } {
  // Long enough for every other round to seal a segment.
  const result = 'y'.repeat(2500);
  const outcomes = [{ step, result }];
  const marks = body(rounds).steps.map(({ mark }) => mark);
  const at = now + 0.5;
  const stop = body([...rounds, { at, marks, outcomes }]);
  const heard = hash('sha256', JSON.stringify(outcomes));
  return { result, ahead: { count: rounds.length, at, heard, stop } };
}

export function asyncWorkflow(dice: Dice): Plot {
  const withChild = dice.chance(0.5);
  return {
    agent: {
      body: { tool: BODY_TOOL, stepTool: 'step' },
      delegates: [clerk.name],
      policy: LEAD_POLICY,
      output: undefined,
    },
    children: [clerk],
    body: (rounds) => stopAfter(rounds, withChild),
    answer: clerkAnswer,
    isRightOutput: (output, { agent }) =>
      agent === 'clerk'
        ? REFUND_RULES.isRightOutput(output)
        : String(output).startsWith('second,late,'),
    checks: { Denials: denialsBind },
  };
}
