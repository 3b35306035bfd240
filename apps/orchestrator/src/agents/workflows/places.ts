import { type AgentDefinition, kindOf, type WorkflowStep } from '@belay/messages';

/**
 * Where a workflow is. A list's place is `[STEPS]`, `[ON_FAILURE]`, or a step's place and a lane.
 * A step's place is its list's and an index. A lane is a branch, an item, a round or `FALLBACK`.
 */
export type Place = number[];

export const STEPS = 0;
export const ON_FAILURE = 1;
export const FALLBACK = -1;

export const outerOf = (place: Place): Place => place.slice(0, -1);
export const lastOf = (place: Place): number => place.at(-1) as number;

/** It ends with a dot, so that the key of a step begins the keys of all inside it and no other. */
export const keyOf = (place: Place): string => `${place.join('.')}.`;
export const placeOf = (key: string): Place => key.split('.').slice(0, -1).map(Number);

function laneOf(step: WorkflowStep, lane: number): WorkflowStep[] | undefined {
  if (lane === FALLBACK) return step.fallback;
  if (step.branch) return step.branch[lane]?.steps;
  if (step.options) return Object.values(step.options)[lane]?.steps;
  return step.parallel ? Object.values(step.parallel)[lane] : step.steps;
}

export function listAt(workflow: AgentDefinition, list: Place): WorkflowStep[] {
  if (list.length === 1) return (list[0] === STEPS ? workflow.steps : workflow.onFailure) ?? [];
  return laneOf(stepAt(workflow, outerOf(list)) as WorkflowStep, lastOf(list)) ?? [];
}

/** Undefined past the end of its list. */
export function stepAt(workflow: AgentDefinition, place: Place): WorkflowStep | undefined {
  return listAt(workflow, outerOf(place))[lastOf(place)];
}

/** The lists that a step lies in, from the outermost. */
export const listsAround = (place: Place): Place[] =>
  place.flatMap((_part, i) => (i % 2 === 0 ? [place.slice(0, i + 1)] : []));

/** Whether a failure at this place leads to a fallback: its step's own, or that of one around it. */
export const isCaught = (workflow: AgentDefinition, place: Place): boolean =>
  listsAround(place).some(
    ({ length }) =>
      place[length + 1] !== FALLBACK && stepAt(workflow, place.slice(0, length + 1))?.fallback,
  );

export function nameOf(step: WorkflowStep): string {
  const kind = kindOf(step);
  return step.id ?? (kind === 'agent' || kind === 'tool' ? `${kind} ${step[kind]}` : kind);
}
