import { isAsyncFunction } from 'node:util/types';
import type { z } from 'zod';
import { type Agent, type AgentOptions, compileAgent, defineAgent } from '../agent.ts';
import { refuse } from '../checks.ts';
import type { Tool } from '../tool.ts';
import type { AsyncFlow } from './async-flow.ts';
import { bodyTools } from './body-tools.ts';
import { Flow } from './flow.ts';
import {
  CANNOT_BE_TESTED,
  type Given,
  type Ref,
  refTo,
  usingAllReads,
  type ValueOf,
} from './refs.ts';
import { sharedVariableIn } from './shared-variables.ts';
import { testedRefIn } from './tested-refs.ts';

export type WorkflowOptions<Input, Output> = Pick<
  AgentOptions<Input, Output, Tool>,
  | 'name'
  | 'description'
  | 'input'
  | 'output'
  | 'models'
  | 'instructions'
  | 'variables'
  | 'mcp'
  | 'http'
  | 'policy'
  | 'limits'
  | 'limitsRevision'
  | 'budget'
  | 'team'
  | 'pii'
  | 'maxActiveSeconds'
  | 'waitForModelsSeconds'
>;

type Means = Pick<AgentOptions<never, never, Tool>, 'tools' | 'delegates' | 'mcp' | 'http'>;

/** It names all that its body may call. One of these keys is also what tells the compiler which kind it is. */
export type AsyncWorkflowOptions<Input, Output> = Omit<
  WorkflowOptions<Input, Output>,
  'models' | 'instructions' | 'variables' | 'waitForModelsSeconds'
> &
  Means &
  { [Key in keyof Means]-?: Required<Pick<Means, Key>> }[keyof Means];

/** The body is ordinary async code, which runs in your worker. What it returns is the workflow's output. */
export function defineWorkflow<
  Input extends z.ZodType = z.ZodUnknown,
  Output extends z.ZodType = never,
  Result extends ([Output] extends [never] ? unknown : z.input<Output>) = never,
>(
  options: AsyncWorkflowOptions<Input, Output>,
  body: (flow: AsyncFlow, input: z.output<Input>) => Promise<Result>,
): Agent<z.input<Input>, [Output] extends [never] ? Result : z.output<Output>>;
/** Compiles to the data that a workflow in YAML is. What `write` returns is the workflow's output. */
export function defineWorkflow<
  Input extends z.ZodType = z.ZodUnknown,
  Output extends z.ZodType = never,
  Result extends ([Output] extends [never] ? unknown : Given<z.input<Output>>) = never,
>(
  options: WorkflowOptions<Input, Output>,
  write: (flow: Flow, input: Ref<z.input<Input>>) => Result,
): Agent<z.input<Input>, [Output] extends [never] ? ValueOf<Result> : z.output<Output>>;
export function defineWorkflow(
  options: AnyOptions,
  given: (flow: never, input: never) => unknown,
): Agent {
  return isAsyncFunction(given)
    ? withBody(options, given as never)
    : withSteps(options, given as never);
}

type AnyOptions = WorkflowOptions<z.ZodType, z.ZodType> & Means;

function withBody(
  options: AnyOptions,
  body: (flow: AsyncFlow, input: unknown) => Promise<unknown>,
): Agent {
  const shared = sharedVariableIn(String(body));
  if (shared) refuse(String(options.name), shared);
  const stem = String(options.name).slice(0, 120);
  const names = { tool: `${stem}_body`, stepTool: `${stem}_step` };
  const agent = defineAgent({ ...options, body: names });
  const { input: schema } = agent;
  agent.tools.add(
    ...bodyTools(names, async (flow, input) => body(flow, schema ? schema.parse(input) : input)),
  );
  return agent;
}

function withSteps(
  options: AnyOptions,
  write: (flow: Flow, input: Ref<unknown>) => unknown,
): Agent {
  if (options.delegates)
    refuse('delegates', 'Only an async workflow takes this. Put async before its function.');
  const tested = testedRefIn(String(write));
  if (tested) refuse(tested, CANNOT_BE_TESTED);
  const flow = new Flow();
  const { steps, onFailure } = usingAllReads(() => ({
    steps: flow.block(() => write(flow, refTo('input'))),
    onFailure: flow.made.onFailure,
  }));
  const { agents, tools } = flow.made;
  return compileAgent({ ...options, tools, steps, onFailure }, [...agents]);
}
