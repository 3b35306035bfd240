import {
  type Cue,
  kindOf,
  messageOf,
  type Move,
  type StrategyRun,
  type WorkflowStep,
} from '@belay/messages';
import { evaluateStep, fillTemplate } from '@belay/rules';
import { BUILT_IN } from '../tools/built-in-tools.ts';
import type { Breaks } from './breaks.ts';
import { type Failure, type Fan, Notes } from './notes.ts';
import {
  FALLBACK,
  keyOf,
  lastOf,
  listAt,
  listsAround,
  nameOf,
  ON_FAILURE,
  outerOf,
  type Place,
  placeOf,
  stepAt,
  STEPS,
} from './places.ts';
import { callOf } from './step-calls.ts';

const MAX_STEPS = 10_000;
/** Of all that its steps compute and pass on, which the journal holds. */
const MAX_CHARACTERS = 64_000_000;
const DEFAULT_CONCURRENCY = 10;
const MIN_STRETCH = 2;
const BREAK = 'break ';

type Calls = (Move & { type: 'call' })['calls'];

/** Takes a workflow from one cue as far as it goes without another. */
export class Walk {
  private readonly notes: Notes;
  private readonly calls: Calls = [];
  private readonly endsWaitsOf: string[] = [];
  /** A queue and not recursion, since thousands of steps may follow each other. */
  private readonly toEnter: Place[] = [];
  private ending: Move | undefined;

  constructor(
    private readonly run: StrategyRun,
    private readonly breaks: Breaks,
  ) {
    this.notes = new Notes(run);
  }

  from(cue: Cue): Move {
    if (cue.type === 'start') {
      this.notes.set('input', [], cue.input);
      this.toEnter.push([STEPS, 0]);
    } else if (cue.type === 'outcome' && cue.key.startsWith(BREAK))
      this.toEnter.push(...(this.notes.get('left', placeOf(cue.key.slice(BREAK.length))) ?? []));
    else if (cue.type === 'outcome') this.onOutcome(placeOf(cue.key), cue);
    this.enterAll();
    const { calls, endsWaitsOf, notes } = this;
    return this.ending ?? { type: 'call', calls, endsWaitsOf, remember: notes.added };
  }

  private enterAll(): void {
    const isTimeFor = this.breaks();
    for (const [i, place] of this.toEnter.entries()) {
      const key = BREAK + keyOf(place);
      if (i >= MIN_STRETCH && isTimeFor(key)) {
        this.notes.set('left', place, this.toEnter.slice(i));
        return void this.calls.push({ key, tool: BUILT_IN.sleep, arguments: { seconds: 0 } });
      }
      this.enter(place);
    }
  }

  private stepAt(place: Place): WorkflowStep {
    return stepAt(this.run.agent, place) as WorkflowStep;
  }

  private onOutcome(place: Place, { result, error }: Cue & { type: 'outcome' }): void {
    const step = this.stepAt(place);
    if (error) {
      const { cause: code = error.code, message } = error;
      return this.fail(place, { step: nameOf(step), code, message });
    }
    if (!step.options)
      return this.finish(place, () => (step.sleep ? this.notes.previousAt(place) : result));
    const lane = Object.keys(step.options).indexOf((result as { choice: string }).choice);
    this.toEnter.push([...place, lane, 0]);
  }

  private enter(place: Place): void {
    const list = outerOf(place);
    if (lastOf(place) >= listAt(this.run.agent, list).length) return this.endList(list);
    const halt = listsAround(place)
      .filter((around) => around.length > 1 && lastOf(around) !== FALLBACK)
      .map((around) => this.notes.get('fan', outerOf(around))?.failure)
      .find(Boolean);
    if (halt) return this.endList(list, halt);
    this.attempt(place, () => this.begin(place, this.stepAt(place)));
  }

  private begin(place: Place, step: WorkflowStep): void {
    const variables = this.notes.variablesAt(place);
    const call = callOf(step, variables);
    // The builder names its variables by steps of values, which cost little.
    this.count(step.value === undefined ? 1 : 1 / 8, call);
    if (call) return void this.calls.push({ key: keyOf(place), label: nameOf(step), ...call });
    switch (kindOf(step)) {
      case 'value':
        return this.finish(place, () => fillTemplate(step.value, variables));
      case 'branch': {
        const lane = (step.branch ?? []).findIndex(
          ({ when }) => !when || this.holds(when, variables),
        );
        if (lane < 0) return this.finish(place, () => variables.previous);
        return void this.toEnter.push([...place, lane, 0]);
      }
      case 'parallel': {
        const lanes = Object.keys(step.parallel ?? {}).length;
        return this.spread(place, { lanes, started: 0, ended: 0 });
      }
      case 'map': {
        const items = fillTemplate(step.map, variables);
        if (!Array.isArray(items)) throw new Error('map gives no list.');
        this.count(items.length, items);
        this.notes.set('items', place, items);
        return this.spread(place, { lanes: items.length, started: 0, ended: 0 });
      }
      default:
        this.toEnter.push([...place, 0, 0]);
    }
  }

  /** Starts the lanes that there is room for, and merges once all have ended. */
  private spread(place: Place, fan: Fan): void {
    const { parallel, concurrency = DEFAULT_CONCURRENCY, merge } = this.stepAt(place);
    const room = parallel ? fan.lanes : Math.min(fan.lanes, fan.ended + concurrency);
    const started = fan.failure ? fan.started : room;
    for (let lane = fan.started; lane < started; lane++) this.toEnter.push([...place, lane, 0]);
    this.notes.set('fan', place, { ...fan, started });
    if (fan.ended < started) return;
    if (fan.failure) return this.fail(place, fan.failure);

    this.finish(place, () => {
      const all = Array.from({ length: fan.lanes }, (_none, lane) =>
        this.notes.resultOfList([...place, lane]),
      );
      const results = parallel
        ? Object.fromEntries(Object.keys(parallel).map((name, lane) => [name, all[lane]]))
        : all;
      if (merge === undefined) return results;
      return fillTemplate(merge, { ...this.notes.variablesAt(place), results });
    });
  }

  private finish(place: Place, compute: () => unknown): void {
    this.attempt(place, () => {
      const result = compute();
      this.count(0, result);
      this.notes.set('result', place, result);
      this.toEnter.push([...outerOf(place), lastOf(place) + 1]);
    });
  }

  private fail(place: Place, failure: Failure): void {
    if (!this.stepAt(place).fallback || this.notes.get('failure', place))
      return this.endList(outerOf(place), failure);
    this.notes.set('failure', place, failure);
    this.toEnter.push([...place, FALLBACK, 0]);
  }

  private endList(list: Place, failure?: Failure): void {
    if (list.length === 1) return this.endWorkflow(list, failure);
    const place = outerOf(list);
    const lane = lastOf(list);
    const fan = lane === FALLBACK ? undefined : this.notes.get('fan', place);
    if (fan) {
      if (failure && !fan.failure) this.endsWaitsOf.push(keyOf(place));
      return this.spread(place, { ...fan, ended: fan.ended + 1, failure: fan.failure ?? failure });
    }
    if (failure) return this.fail(place, failure);

    const { loop = 0, until, steps = [] } = this.stepAt(place);
    this.attempt(place, () => {
      const mayRepeat = lane !== FALLBACK && lane + 1 < loop;
      if (
        !mayRepeat ||
        (until && this.holds(until, this.notes.variablesAt([...list, steps.length])))
      )
        return this.finish(place, () => this.notes.resultOfList(list));
      this.count(1);
      this.toEnter.push([...place, lane + 1, 0]);
    });
  }

  private endWorkflow(list: Place, failure?: Failure): void {
    const first = this.notes.get('failure');
    if (first) this.ending = failed(first, failure);
    else if (!failure) this.ending = { type: 'finish', output: this.notes.resultOfList(list) };
    else {
      this.notes.set('failure', [], failure);
      this.notes.set('used', [], { steps: 0, characters: 0 });
      this.toEnter.push([ON_FAILURE, 0]);
    }
  }

  /** On the real values, as a rule is. A placeholder would send it the wrong way. */
  private holds(condition: string, variables: object): boolean {
    const value = evaluateStep(condition, this.run.unmasked(variables) as object);
    if (typeof value !== 'boolean')
      throw new Error(`${condition}: It gives neither true nor false.`);
    return value;
  }

  private attempt(place: Place, work: () => void): void {
    try {
      work();
    } catch (error) {
      const step = nameOf(this.stepAt(place));
      this.fail(place, { step, code: 'invalid_step', message: messageOf(error) });
    }
  }

  private count(moreSteps: number, value?: unknown): void {
    const used = this.notes.get('used') ?? { steps: 0, characters: 0 };
    const steps = used.steps + moreSteps;
    const characters = used.characters + (JSON.stringify(value)?.length ?? 0);
    if (steps > MAX_STEPS)
      throw new Error(
        `A run takes up to ${MAX_STEPS} steps, items and rounds. Split the workflow.`,
      );
    if (characters > MAX_CHARACTERS)
      throw new Error(`A run's steps pass on up to ${MAX_CHARACTERS} characters. Pass on less.`);
    this.notes.set('used', [], { steps, characters });
  }
}

function failed({ step, code, message }: Failure, ofHandler?: Failure): Move {
  const then = ofHandler
    ? ` Then "${ofHandler.step}" of onFailure failed: ${ofHandler.message}`
    : '';
  return {
    type: 'fail',
    code: code === 'budget_exceeded' ? code : 'step_failed',
    message: `The step "${step}" failed with ${code}: ${message}${then}`,
  };
}
