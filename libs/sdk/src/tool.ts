import { hash } from 'node:crypto';
import {
  type BodyAhead,
  type BodyRound,
  type ClaimedCall,
  messageOf,
  parseWith,
  schemaText,
  ToolDefinition,
} from '@belay/messages';
import type { z } from 'zod';
import { type AiTool, fromAiTool } from './ai-tool.ts';
import { changeIn, strippedFrom } from './arguments.ts';
import { checkTimeout, refuse } from './checks.ts';
import {
  checkedAgainst,
  type JsonSchema,
  type StandardSchema,
  toolInputOf,
} from './tool-inputs.ts';

/** @internal `belay run` serves a CommonJS module's tools, whose errors are of another copy of these classes. */
export const VERDICT = Symbol.for('belay.tool-error');

/**
 * Throw this when the tool surely changed nothing, and the model is told. After any other throw
 * the outcome counts as unknown, since a dropped connection may still have paid.
 */
export class ToolError extends Error {
  override readonly name = 'ToolError';

  /** @internal */
  get [VERDICT](): 'failed' | 'declined' {
    return 'failed';
  }
}

/** @internal The call was made for another schema, so it is left to a worker that has that one. */
export class Declined extends ToolError {
  override get [VERDICT](): 'declined' {
    return 'declined';
  }
}

export interface ToolContext {
  runId: string;
  user: string | undefined;
  labels: Record<string, string>;
  /** The run's `context`, which no model sees. */
  context: Record<string, unknown>;
  /** If the agent has any. Changes to it are stored together with the result. */
  state: Record<string, unknown> | undefined;
  /** The same for every attempt of this call. */
  idempotencyKey: string;
  attempt: number;
  /** The W3C trace context of this call's span. */
  traceparent: string;
  /** Aborts when the run is cancelled, the lease is lost or `timeoutSeconds` has passed. */
  signal: AbortSignal;
  /** Tells the run's user how far the call is, in up to 2,000 characters of JSON. Only the latest is sure to be shown. */
  progress(value: unknown): void;
  /** With this alone, anybody can give this call's result. It is the same for every attempt. */
  token: string;
  /** Return this to finish later, by `token`. The run waits until then, or asks a person after the timeout. */
  later<Result = unknown>(options: { timeoutSeconds: number }): Result;
}

/** What a worker knows of a call besides its context. */
export type Passed = Pick<ClaimedCall, 'schemaDigest' | 'isApproved' | 'replay'> & {
  readRounds?(from: number): Promise<BodyRound[]>;
};

interface ToolSettings<Name extends string> {
  name: Name;
  description?: string;
  /** Whether Belay may run it again when a result is lost. Default: false. */
  idempotent?: boolean;
  /** It changes nothing. It may repeat, and a throw ends as `tool_failed` after its retries. */
  readOnly?: boolean;
  /** It has an effect, and the same call twice in a run means it twice. */
  repeatable?: boolean;
  /** How long a silent worker keeps a call. Default: 30. */
  leaseSeconds?: number;
  /** A CEL expression such as `args.orderId`: one success for each value, across all runs. */
  oncePer?: string;
  /** When to give the call up as unknown. Default: never. */
  timeoutSeconds?: number;
}

type Schema = z.ZodType<object> | StandardSchema<object> | JsonSchema;

type TypesOf<Input> =
  Input extends StandardSchema<unknown>
    ? NonNullable<Input['~standard']['types']>
    : Record<'input' | 'output', Record<string, unknown>>;

export interface ToolOptions<
  Input extends Schema,
  Name extends string = string,
  Result = unknown,
> extends ToolSettings<Name> {
  input: Input;
  /** For a Standard Schema that cannot give its own. */
  jsonSchema?: JsonSchema;
  run(input: TypesOf<Input>['output'], context: ToolContext): Result;
}

export interface Tool<Name extends string = string, Arguments = unknown, Result = unknown> {
  definition: ToolDefinition & { name: Name };
  timeoutSeconds: number | undefined;
  /** Of its `inputSchema`, and of its transforms. */
  schemaDigest: string;
  /** With `passed`, it runs only on the arguments as the gate has passed them. */
  run(input: unknown, context: ToolContext, passed?: Passed): Promise<Result>;
  /** @internal What follows from a call's result, if the worker can work that out itself. */
  runAhead?(call: ClaimedCall, result: unknown, tookMs: number): Promise<BodyAhead | undefined>;
  /** @internal Drops what it keeps between calls, as the death of its process would. */
  forget?(): void;
  /** For the compiler alone. */
  readonly argumentsType?: Arguments;
}

/** Takes a tool of the AI SDK, as in `tool({ name: 'weather', ...weather })`. */
export function tool<Name extends string, Arguments, Result>(
  options: Omit<ToolSettings<Name>, 'description'> &
    AiTool<Arguments, Result> & { jsonSchema?: JsonSchema },
): Tool<Name, Arguments, Result>;
/** One schema serves the model, Belay's gate and the compiler. */
export function tool<Input extends Schema, Name extends string, Result>(
  options: ToolOptions<Input, Name, Result>,
): Tool<Name, TypesOf<Input>['input'], Awaited<Result>>;
export function tool(given: ToolOptions<Schema> | (AiTool & { name: string })): Tool {
  const options = (
    'inputSchema' in given && !('run' in given) ? fromAiTool(given) : given
  ) as ToolOptions<Schema>;
  const { input, jsonSchema, run, timeoutSeconds, ...declared } = options;
  if (typeof run !== 'function')
    refuse(`${declared.name}.run`, 'Give the function that does the work.');
  checkTimeout(`${declared.name}.timeoutSeconds`, timeoutSeconds);
  const { inputSchema, transforms, parse } = toolInputOf(
    input,
    `${declared.name}.input`,
    jsonSchema,
  );
  const plainDigest = hash('sha256', schemaText(inputSchema));
  const own = transforms.length > 0 && {
    schemaDigest: hash('sha256', [plainDigest, ...transforms].join()),
  };
  const { schemaDigest = plainDigest } = own || {};
  return {
    schemaDigest,
    definition: {
      ...parseWith(ToolDefinition, { ...declared, inputSchema, ...own }),
      name: declared.name,
    },
    timeoutSeconds,
    async run(args, context, passed) {
      // An agent in YAML may have the same schema, and cannot say what this one does beyond it.
      const isOwnSchema =
        passed?.schemaDigest === schemaDigest ||
        (passed?.schemaDigest === plainDigest && !passed.isApproved);
      const parsed =
        (await parse?.(args).catch((error: unknown) => {
          throw new ToolError(messageOf(error));
        })) ?? (isOwnSchema ? { data: args } : checkedAgainst(inputSchema, args));
      if (passed && !isOwnSchema) {
        const change = parsed.faults === undefined && changeIn(args, parsed.data);
        const how =
          parsed.faults === undefined
            ? change && `would ${change}.`
            : `refuses them. ${parsed.faults}`;
        if (how)
          throw new Declined(
            `The arguments were checked against another schema of ${declared.name} than the worker's, which ${how}`,
          );
      }
      if (parsed.faults !== undefined) throw new ToolError(parsed.faults);
      const unknown = passed?.isApproved ? strippedFrom(inputSchema, args) : [];
      // Not every library strips them.
      const kept = unknown.length > 0 ? strippedFrom(inputSchema, parsed.data) : [];
      const stripped = unknown.filter((field) => !kept.includes(field));
      if (stripped.length > 0)
        throw new ToolError(
          `It was approved with ${stripped.join(', ')}, which the tool does not take, so it did not run. Use only the tool's own fields.`,
        );
      return run(parsed.data as never, context);
    },
  };
}
