import type { AgentDefinition, KnownEvent, WorkflowStep } from '@belay/messages';
import type { ReactNode } from 'react';
import { asText } from '../../ui/formats.ts';
import { Badge, RunLink } from '../../ui/values.tsx';
import { type Call, stateOfCall, storyOf } from './story.ts';

const KINDS = [
  'agent',
  'tool',
  'ask',
  'event',
  'sleep',
  'value',
  'branch',
  'choose',
  'parallel',
  'map',
  'loop',
  'steps',
] as const;
const STEPS = 0;
const ON_FAILURE = 1;
const FALLBACK = -1;

/** A call's place is a list, an index, and then a lane and an index for each step that it lies in. */
type Placed = Call & { at: number[] };

/** `number` is undefined where the same steps run for each item or round. */
type Lane = { label?: string; number?: number; steps: WorkflowStep[] };

function lanesOf({ branch, options, parallel, steps, fallback }: WorkflowStep): Lane[] {
  const named: Lane[] = [
    ...(branch ?? []).map((one) => ({ label: one.when ?? 'otherwise', steps: one.steps })),
    ...Object.entries(options ?? {}).map(([label, one]) => ({ label, steps: one.steps })),
    ...Object.entries(parallel ?? {}).map(([label, one]) => ({ label, steps: one })),
  ];
  return [
    ...named.map((lane, number) => ({ ...lane, number })),
    ...(steps ? [{ steps }] : []),
    ...(fallback ? [{ label: 'if it fails', number: FALLBACK, steps: fallback }] : []),
  ];
}

const inside = (calls: Placed[], fits: (part: number) => boolean): Placed[] =>
  calls
    .filter(({ at: [part] }) => part !== undefined && fits(part))
    .map((call) => ({ ...call, at: call.at.slice(1) }));

/** Only calls are recorded. A step that makes none was surely reached if the workflow got past it, and otherwise perhaps. */
type Reach = 'passed' | 'perhaps' | 'no';

/** Whether it can be got through without a call. */
const mayMakeNoCall = (step: WorkflowStep): boolean =>
  step.value !== undefined ||
  step.map !== undefined ||
  (step.branch
    ? step.branch.every(({ when }) => when) ||
      step.branch.some(({ steps }) => steps.every(mayMakeNoCall))
    : Boolean(step.parallel ?? step.steps) &&
      [...Object.values(step.parallel ?? {}).flat(), ...(step.steps ?? [])].every(mayMakeNoCall));

function reachOfLane(
  step: WorkflowStep,
  lane: Lane,
  calls: Placed[],
  own: Placed[],
  reach: Reach,
): Reach {
  if (reach === 'no') return 'no';
  const hasFallenBack =
    Boolean(step.fallback) && calls.some(({ at, end }) => at[0] === FALLBACK || end?.error);
  const isSure = reach === 'passed' && (lane.number === FALLBACK || !hasFallenBack);
  const isAlwaysTaken =
    lane.number !== FALLBACK && !(step.branch ?? step.options) && step.map === undefined;
  if (own.length > 0 || isAlwaysTaken) return isSure ? 'passed' : 'perhaps';
  const isOtherTaken = calls.some(({ at }) => at.length > 0);
  const isOpen = lane.number === FALLBACK ? hasFallenBack || calls.length === 0 : !isOtherTaken;
  return isOpen && lane.steps.every(mayMakeNoCall) ? 'perhaps' : 'no';
}

function Step({
  step,
  calls,
  reach,
}: {
  step: WorkflowStep;
  calls: Placed[];
  reach: Reach;
}): ReactNode {
  const kind = KINDS.find((one) => step[one] !== undefined) ?? 'steps';
  const own = calls.filter(({ at }) => at.length === 0);
  const last = own.find(({ end }) => !end) ?? own.at(-1);
  const lanes = lanesOf(step);
  const subject = step[kind];
  const states = new Map<string, number>();
  for (const state of own.map(stateOfCall)) states.set(state, (states.get(state) ?? 0) + 1);
  const isReached = calls.length > 0 || reach === 'passed';
  return (
    <li>
      <div className={isReached ? 'node reached' : 'node'}>
        <span className="quiet">{step.id ? `${kind}: ${step.id}` : kind}</span>
        {typeof subject !== 'object' && (
          <strong className="line" title={asText(subject)}>
            {asText(subject)}
          </strong>
        )}
        {[...states].map(([state, times]) => (
          <span key={state}>
            <Badge of={state} /> {own.length > 1 && `× ${times}`}
          </span>
        ))}
        {!isReached && reach === 'perhaps' && <small>may have run</small>}
        {last?.childRunId && <RunLink id={last.childRunId} />}
      </div>
      {lanes.length > 0 && (
        <div className="lanes">
          {lanes.map((lane, i) => {
            const { label, number, steps } = lane;
            const within = inside(calls, (one) =>
              number === undefined ? one >= 0 : one === number,
            );
            return (
              <div key={i} className="lane">
                {label && (
                  <span className="label mono" title={label}>
                    {label}
                  </span>
                )}
                <Steps
                  steps={steps}
                  calls={within}
                  reach={reachOfLane(step, lane, calls, within, reach)}
                />
              </div>
            );
          })}
        </div>
      )}
    </li>
  );
}

/** `reach` is of the whole list. */
function Steps({
  steps,
  calls,
  reach,
}: {
  steps: WorkflowStep[];
  calls: Placed[];
  reach: Reach;
}): ReactNode {
  const furthest = calls.reduce((most, { at: [index = -1] }) => Math.max(most, index), -1);
  const isStuck = calls.some(({ at, end }) => at[0] === furthest && (!end || end.error));
  function reachOf(i: number): Reach {
    if (i < furthest || reach === 'passed') return 'passed';
    if (i === furthest) return 'perhaps';
    return reach === 'perhaps' && !isStuck && steps.slice(furthest + 1, i + 1).every(mayMakeNoCall)
      ? 'perhaps'
      : 'no';
  }
  return (
    <ol className="steps">
      {steps.map((step, i) => (
        <Step
          key={i}
          step={step}
          calls={inside(calls, (index) => index === i)}
          reach={reachOf(i)}
        />
      ))}
    </ol>
  );
}

interface Props {
  workflow: Pick<AgentDefinition, 'steps' | 'onFailure'>;
  events?: KnownEvent[];
}

export function WorkflowGraph({
  workflow: { steps = [], onFailure },
  events = [],
}: Props): ReactNode {
  const calls = storyOf(events).flatMap((entry) =>
    entry.kind === 'call' && entry.call.place
      ? { ...entry.call, at: entry.call.place.split('.').slice(0, -1).map(Number) }
      : [],
  );
  const last = events.at(-1)?.type;
  const reach = last === 'run.completed' ? 'passed' : last ? 'perhaps' : 'no';
  return (
    <div className="graph" role="group" aria-label="Steps" tabIndex={0}>
      <Steps steps={steps} calls={inside(calls, (list) => list === STEPS)} reach={reach} />
      {onFailure && (
        <div className="lane">
          <span className="label">If the workflow fails</span>
          <Steps
            steps={onFailure}
            calls={inside(calls, (list) => list === ON_FAILURE)}
            reach={last === 'run.failed' ? 'perhaps' : 'no'}
          />
        </div>
      )}
    </div>
  );
}
