import type { WorkflowStep } from '@belay/messages';
import type { z } from 'zod';
import type { Agent } from '../agent.ts';
import { refuse } from '../checks.ts';
import { toJsonSchema } from '../json-schema.ts';
import type { Tool } from '../tool.ts';
import { expressionOf, type Given, type Ref, refTo, templateOf, type ValueOf } from './refs.ts';

export interface StepFailure {
  step: string;
  code: string;
  message: string;
}

type Blocks = Record<string, () => unknown>;
type Timeout = { timeoutSeconds?: number };

/** Writes a workflow's steps, in the order of its calls. Nothing runs until the workflow does. */
export class Flow {
  /** @internal */
  readonly made = {
    agents: new Set<Agent>(),
    tools: new Set<Tool>(),
    onFailure: undefined as WorkflowStep[] | undefined,
  };
  private steps: WorkflowStep[] = [];
  private count = 0;

  /** Starts a child run. */
  agent<Input, Output>(
    agent: Agent<Input, Output> | string,
    input: Given<NoInfer<Input>>,
  ): Ref<Output> {
    if (typeof agent !== 'string') this.made.agents.add(agent as Agent);
    const name = typeof agent === 'string' ? agent : agent.name;
    const isYesOrNo = typeof agent !== 'string' && isBoolean(agent.definition.output?.schema);
    return this.add(name, { agent: name, input: templateOf(input) }, isYesOrNo);
  }

  /** One of an MCP server or an HTTP API is given by its name. */
  tool<Arguments = Record<string, unknown>, Result = unknown>(
    tool: Tool<string, Arguments, Result> | string,
    args: Given<NoInfer<Arguments>>,
  ): Ref<Result> {
    if (typeof tool === 'string') return this.add(tool, { tool, arguments: templateOf(args) });
    this.made.tools.add(tool as Tool);
    const { name, readOnly } = tool.definition;
    return this.add(name, { tool: name, arguments: templateOf(args) }, readOnly);
  }

  /** Asks a person. */
  ask<Answer extends z.ZodType = z.ZodUnknown>(
    question: Given<string>,
    { answer, timeoutSeconds }: Timeout & { answer?: Answer } = {},
  ): Ref<z.input<Answer>> {
    const schema = answer && toJsonSchema(answer, 'answer');
    return this.add('ask', { ask: `${question}`, schema, timeoutSeconds }, isBoolean(schema));
  }

  event<Data = unknown>(name: string, { timeoutSeconds }: Timeout = {}): Ref<Data> {
    return this.add(name, { event: name, timeoutSeconds });
  }

  sleep(seconds: Given<number>): void {
    this.add('sleep', { sleep: templateOf(seconds) as number | string });
  }

  /** Runs `then` if the condition holds, and else `otherwise`. */
  branch<Then, Otherwise = null>(
    condition: Ref<boolean>,
    then: () => Then,
    otherwise?: () => Otherwise,
  ): Ref<ValueOf<Then> | ValueOf<Otherwise>> {
    const branch = [
      { when: conditionOf(condition), steps: this.block(then) },
      { steps: this.block(otherwise ?? (() => null)) },
    ];
    return this.add('branch', { branch });
  }

  /** One of the workflow's `models` picks the option that runs. */
  choose<Options extends Record<string, { description?: string; run(): unknown }>>(
    question: Given<string>,
    about: unknown,
    given: Options,
  ): Ref<ValueOf<ReturnType<Options[keyof Options]['run']>>> {
    const options = Object.entries(given).map(([name, { description, run }]) => [
      name,
      { description, steps: this.block(run) },
    ]);
    return this.add('choose', {
      choose: `${question}`,
      input: templateOf(about),
      options: Object.fromEntries(options),
    });
  }

  parallel<Lanes extends Blocks>(
    lanes: Lanes,
  ): Ref<{ [Name in keyof Lanes]: ValueOf<ReturnType<Lanes[Name]>> }> {
    const lists = Object.entries(lanes).map(([name, lane]) => [name, this.block(lane)]);
    return this.add('parallel', { parallel: Object.fromEntries(lists) });
  }

  map<Items, Result>(
    items: Items,
    each: (item: Ref<ValueOf<Items> extends readonly (infer Item)[] ? Item : never>) => Result,
    { concurrency }: { concurrency?: number } = {},
  ): Ref<ValueOf<Result>[]> {
    const steps = this.block(() => each(this.named('item')));
    return this.add('map', { map: templateOf(items), concurrency, steps });
  }

  /** Each round is given the result of the one before, and the first is given `start`. */
  loop<Start>(
    {
      max,
      start,
      until,
    }: { max: number; start: Start; until?(result: Ref<ValueOf<Start>>): Ref<boolean> },
    round: (previous: Ref<ValueOf<Start>>) => Given<NoInfer<ValueOf<Start>>>,
  ): Ref<ValueOf<Start>> {
    this.add('start', { value: templateOf(start) });
    const steps = this.block(() => round(this.named('previous')));
    return this.add('loop', {
      loop: max,
      until: until && conditionOf(until(refTo('previous'))),
      steps,
    });
  }

  /** Runs `fallback` in place of the rest of `work`, if a step of that fails. */
  attempt<Result, Other>(
    work: () => Result,
    fallback: (error: Ref<StepFailure>) => Other,
  ): Ref<ValueOf<Result> | ValueOf<Other>> {
    const steps = this.block(work);
    return this.add('attempt', {
      steps,
      fallback: this.block(() => fallback(this.named('error'))),
    });
  }

  /** These steps run before the workflow fails. */
  onFailure(handle: (error: Ref<StepFailure>) => unknown): void {
    if (this.made.onFailure) refuse('onFailure', 'A workflow has one. Join the two.');
    this.made.onFailure = this.block(() => handle(this.named('error')));
  }

  /** @internal */
  block(write: () => unknown): WorkflowStep[] {
    const outer = this.steps;
    const steps: WorkflowStep[] = [];
    this.steps = steps;
    const result = write();
    if (result instanceof Promise)
      refuse(
        'steps',
        "These functions only write steps. To await values, make the workflow's own function async.",
      );
    const last = steps.at(-1);
    if (!last || expressionOf(result) !== `steps.${last.id}`)
      this.add('result', { value: templateOf(result) });
    this.steps = outer;
    return steps;
  }

  /** An inner list would hide the variable, so a step holds it under a name of its own. */
  private named<Value>(variable: string): Ref<Value> {
    return this.add(variable, { value: `{{ ${variable} }}` });
  }

  /** A step that is there for its value alone counts as a read of it. */
  private add<Value>(what: string, step: WorkflowStep, isForValue = false): Ref<Value> {
    const id = `${what
      .replace(/\W/g, '_')
      .replace(/^(?![A-Za-z])/, 'step')
      .slice(0, 50)}_${++this.count}`;
    this.steps.push({ id, ...step });
    return refTo(`steps.${id}`, isForValue && 'step');
  }
}

const isBoolean = (schema?: Record<string, unknown>): boolean => schema?.type === 'boolean';

const conditionOf = (condition: Ref<boolean>): string =>
  expressionOf(condition) ??
  refuse(
    'condition',
    'JavaScript cannot compare what exists only in a run. Write cel`${a} > ${b}`.',
  );
