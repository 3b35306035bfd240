import { ToolName } from '@belay/messages';
import type { z } from 'zod';
import type { Agent } from '../agent.ts';
import { isObject, refuse, requireKnownKeys } from '../checks.ts';
import { toJsonSchema } from '../json-schema.ts';
import type { Tool, ToolContext } from '../tool.ts';
import type { Execution, Proposal } from './execution.ts';
import type { AsJson } from './json-types.ts';
import { Wait, WaitPromise } from './wait.ts';

type Timeout = { timeoutSeconds?: number };

export interface OwnStepOptions {
  /** Belay may run it again when its result is lost. */
  idempotent?: boolean;
  /** It changes nothing. */
  readOnly?: boolean;
}

/** A misspelt option would leave a wait without its timeout, or an answer unchecked. */
function checked<Options extends object>(
  options: Options,
  known: Record<keyof Options, true>,
): Options {
  if (isObject(options) && '~standard' in options)
    refuse('flow', 'Give the schema as an option, as in { answer: z.boolean() }.');
  // The full check builds a schema, which is too slow for every step.
  if (!isObject(options) || Object.keys(options).some((key) => !(key in known)))
    requireKnownKeys(options, known);
  return options;
}

/** What an async workflow awaits. Each is journalled, and passes the gate. */
export class AsyncFlow {
  /** How many of its own steps have had each name. */
  private readonly named = new Map<string, number>();

  /** @internal */
  constructor(
    private readonly execution: Execution,
    private readonly stepTool: string,
    readonly run: Pick<ToolContext, 'user' | 'labels' | 'context'>,
  ) {}

  /** Runs one of the workflow's `delegates` as a child. */
  agent<Input, Output>(
    agent: Agent<Input, Output> | string,
    input: NoInfer<Input>,
  ): Promise<Output> {
    const { name, output } = typeof agent === 'string' ? { name: agent, output: undefined } : agent;
    const read: Proposal['read'] = output && ((result) => output.parse(result));
    return this.call(name, { input: input ?? null }, { read, isChild: true }) as Promise<Output>;
  }

  /** Calls one of the workflow's `tools`. One of an MCP server or an HTTP API is given by its name. */
  tool<Arguments = Record<string, unknown>, Result = unknown>(
    tool: Tool<string, Arguments, Result> | string,
    args: NoInfer<Arguments>,
  ): Promise<AsJson<Result>> {
    return this.call(typeof tool === 'string' ? tool : tool.definition.name, args ?? {}) as Promise<
      AsJson<Result>
    >;
  }

  /** Runs your own code once, as a tool would, and gives its result as JSON. */
  step<Result>(
    name: string,
    work: (context: ToolContext) => Result,
    options: OwnStepOptions = {},
  ): Promise<AsJson<Awaited<Result>>> {
    if (typeof name !== 'string' || typeof work !== 'function')
      refuse('flow.step', "Give a name and a function, as in flow.step('load', () => load(id)).");
    const { idempotent, readOnly } = checked(options, { idempotent: true, readOnly: true });
    const nth = this.named.get(name);
    this.named.set(name, (nth ?? 0) + 1);
    const args = { name, step: this.execution.nextStep, nth, idempotent, readOnly };
    const proposal = { tool: this.stepTool, arguments: args, label: name.slice(0, 128), work };
    return this.execution.propose(proposal) as Promise<AsJson<Awaited<Result>>>;
  }

  /** Asks a person. */
  ask<Answer extends z.ZodType = z.ZodUnknown>(
    question: string,
    options: Timeout & { answer?: Answer } = {},
  ): Promise<z.input<Answer>> {
    const { answer, timeoutSeconds } = checked(options, { answer: true, timeoutSeconds: true });
    const schema = answer && toJsonSchema(answer, 'answer');
    const args = { question, schema, timeoutSeconds };
    const proposal = { tool: 'belay_ask_user', arguments: args, label: 'ask', isWait: true };
    return this.execution.propose(proposal) as Promise<z.input<Answer>>;
  }

  event<Data = unknown>(name: string, options: Timeout = {}): Promise<Data> {
    const { timeoutSeconds } = checked(options, { timeoutSeconds: true });
    const [tool, label] = ['belay_wait_for_event', `event ${name}`.slice(0, 128)];
    const time = this.countdown(timeoutSeconds);
    const wait = new Wait((terms) => {
      const { left, overdue } = time();
      const args = { name, timeoutSeconds: left, overdueSeconds: overdue };
      return this.execution.propose({ tool, arguments: args, label, isWait: true, ...terms });
    }, name);
    this.execution.races.noteWait(wait, name);
    return new WaitPromise(wait) as Promise<Data>;
  }

  sleep(seconds: number): Promise<void> {
    const [tool, time] = ['belay_sleep', this.countdown(seconds)];
    const wait = new Wait((terms) => {
      const args = { seconds: time().left };
      return this.execution.propose({
        tool,
        arguments: args,
        label: 'sleep',
        isWait: true,
        ...terms,
      });
    });
    return new WaitPromise(wait) as Promise<void>;
  }

  /** When the body was last told of a step. Use it in place of `new Date()`. */
  now(): Date {
    return new Date(this.execution.now());
  }

  /** In place of `Math.random()`. Not for secrets. */
  random(): number {
    return this.execution.draw().readUIntBE(0, 6) / 2 ** 48;
  }

  /** In place of `crypto.randomUUID()`. Not for secrets. */
  uuid(): string {
    return this.execution
      .draw()
      .toString('hex')
      .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
  }

  private call(tool: string, args: object, more?: Partial<Proposal>): Promise<unknown> {
    if (!ToolName.safeParse(tool).success)
      refuse('flow', `"${tool}" is no name of a tool or an agent.`);
    return this.execution.propose({ tool, arguments: args, label: tool, ...more });
  }

  /** A wait that begins anew keeps its deadline. The gate judges the first value, as it was given. */
  private countdown(seconds: number | undefined): () => { left?: number; overdue?: number } {
    const since = this.execution.now();
    return () => {
      const passed = Math.round(this.execution.now() - since) / 1000;
      if (seconds === undefined || passed === 0) return { left: seconds };
      return passed > seconds ? { left: 0, overdue: passed - seconds } : { left: seconds - passed };
    };
  }
}
