import type { StrategyRun, WorkflowStep } from '@belay/messages';
import {
  FALLBACK,
  keyOf,
  lastOf,
  listAt,
  listsAround,
  ON_FAILURE,
  outerOf,
  type Place,
  stepAt,
  STEPS,
} from './places.ts';

export interface Failure {
  step: string;
  code: string;
  message: string;
}

/** The lanes of a `parallel` or a `map`. After a failure no more of their steps start. */
export interface Fan {
  lanes: number;
  started: number;
  ended: number;
  failure?: Failure;
}

interface Kinds {
  input: unknown;
  result: unknown;
  items: unknown[];
  left: Place[];
  fan: Fan;
  failure: Failure;
  used: { steps: number; characters: number };
}

/** What a workflow has noted, with what the present move adds. */
export class Notes {
  readonly added: Record<string, unknown> = {};

  constructor(private readonly run: StrategyRun) {}

  get<Kind extends keyof Kinds>(kind: Kind, place: Place = []): Kinds[Kind] | undefined {
    const name = `${kind} ${keyOf(place)}`;
    return (name in this.added ? this.added[name] : this.run.recall(name)) as Kinds[Kind];
  }

  set<Kind extends keyof Kinds>(kind: Kind, place: Place, value: Kinds[Kind]): void {
    this.added[`${kind} ${keyOf(place)}`] = value;
  }

  /** What its last step gave. An empty list passes on what it was given. */
  resultOfList(list: Place): unknown {
    return this.previousAt([...list, listAt(this.run.agent, list).length]);
  }

  previousAt(place: Place): unknown {
    const list = outerOf(place);
    const index = lastOf(place);
    if (index > 0) return this.get('result', [...list, index - 1]);
    if (list.length === 1) return this.get('input');
    const owner = outerOf(list);
    const lane = lastOf(list);
    const { map, loop } = stepAt(this.run.agent, owner) as WorkflowStep;
    if (map !== undefined && lane !== FALLBACK) return this.get('items', owner)?.[lane];
    return loop && lane > 0 ? this.resultOfList([...owner, lane - 1]) : this.previousAt(owner);
  }

  /** What an expression at this place may name. The checks of a workflow must agree. */
  variablesAt(place: Place): Record<string, unknown> {
    const { agent, id, user = null, labels } = this.run;
    const steps: Record<string, unknown> = {};
    const variables: Record<string, unknown> = {
      input: this.get('input'),
      previous: this.previousAt(place),
      run: { id, user, labels },
      steps,
    };
    const addResults = (list: Place, before = Infinity): void =>
      listAt(agent, list).forEach((step, i) => {
        const result = step.id && i < before ? this.get('result', [...list, i]) : undefined;
        if (step.id && result !== undefined) steps[step.id] = result;
      });
    if (place[0] === ON_FAILURE) {
      addResults([STEPS]);
      variables.error = this.get('failure');
    }
    for (const list of listsAround(place)) {
      addResults(list, place[list.length]);
      const owner = outerOf(list);
      const lane = lastOf(list);
      const step = list.length > 1 ? stepAt(agent, owner) : undefined;
      if (lane === FALLBACK) variables.error = this.get('failure', owner);
      else if (step?.map !== undefined || step?.loop) variables.index = lane;
      if (lane !== FALLBACK && step?.map !== undefined)
        variables.item = this.get('items', owner)?.[lane];
    }
    return variables;
  }
}
