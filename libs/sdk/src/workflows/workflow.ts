import type { z } from 'zod';
import { type Agent, type AgentOptions, compileAgent } from '../agent.ts';
import { refuse } from '../checks.ts';
import type { Tool } from '../tool.ts';
import { Flow } from './flow.ts';
import {
  CANNOT_BE_TESTED,
  type Given,
  type Ref,
  refTo,
  usingAllReads,
  type ValueOf,
} from './refs.ts';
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
  | 'policy'
  | 'limits'
  | 'limitsRevision'
  | 'budget'
  | 'team'
  | 'pii'
  | 'maxActiveSeconds'
  | 'waitForModelsSeconds'
>;

/** Compiles to the data that a workflow in YAML is. What `write` returns is the workflow's output. */
export function defineWorkflow<
  Input extends z.ZodType = z.ZodUnknown,
  Output extends z.ZodType = never,
  Result extends ([Output] extends [never] ? unknown : Given<z.input<Output>>) = never,
>(
  options: WorkflowOptions<Input, Output>,
  write: (flow: Flow, input: Ref<z.input<Input>>) => Result,
): Agent<z.input<Input>, [Output] extends [never] ? ValueOf<Result> : z.output<Output>> {
  const tested = testedRefIn(String(write));
  if (tested) refuse(tested, CANNOT_BE_TESTED);
  const flow = new Flow();
  const { steps, onFailure } = usingAllReads(() => ({
    steps: flow.block(() => write(flow, refTo('input'))),
    onFailure: flow.made.onFailure,
  }));
  const { agents, tools } = flow.made;
  return compileAgent({ ...options, tools, steps, onFailure }, [...agents]) as never;
}
