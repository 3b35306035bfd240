import { hash } from 'node:crypto';
import {
  type BodyRound,
  type ClaimedCall,
  messageOf,
  parseWith,
  schemaText,
  ToolDefinition,
} from '@belay/messages';
import { z } from 'zod';
import { changeIn, strippedFrom, transformsIn } from './arguments.ts';
import { checkTimeout, refuse } from './checks.ts';
import { toJsonSchema } from './json-schema.ts';

/**
 * Throw this when the tool surely changed nothing, and the model is told. After any other throw
 * the outcome counts as unknown, since a dropped connection may still have paid.
 */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

/** @internal The call was made for another schema, so it is left to a worker that has that one. */
export class Declined extends ToolError {}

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

export interface ToolOptions<
  Input extends z.ZodType<object>,
  Name extends string = string,
  Result = unknown,
> {
  name: Name;
  description?: string;
  input: Input;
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
  run(input: z.output<Input>, context: ToolContext): Result;
}

export interface Tool<Name extends string = string, Arguments = unknown, Result = unknown> {
  definition: ToolDefinition & { name: Name };
  timeoutSeconds: number | undefined;
  /** Of its `inputSchema`, and of its transforms. */
  schemaDigest: string;
  /** With `passed`, it runs only on the arguments as the gate has passed them. */
  run(input: unknown, context: ToolContext, passed?: Passed): Promise<Result>;
  /** For the compiler alone. */
  readonly argumentsType?: Arguments;
}

/** One schema serves the model, Belay's gate and the compiler. */
export function tool<Input extends z.ZodType<object>, Name extends string, Result>(
  options: ToolOptions<Input, Name, Result>,
): Tool<Name, z.input<Input>, Awaited<Result>> {
  const { input, run, timeoutSeconds, ...declared } = options;
  if (typeof run !== 'function')
    refuse(`${declared.name}.run`, 'Give the function that does the work.');
  checkTimeout(`${declared.name}.timeoutSeconds`, timeoutSeconds);
  const inputSchema = toJsonSchema(input, `${declared.name}.input`);
  const transforms = transformsIn(input);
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
    async run(args, context, passed): Promise<Awaited<Result>> {
      const parsed = await input.safeParseAsync(args).catch((error: unknown) => {
        throw new ToolError(messageOf(error));
      });
      // An agent in YAML may have the same schema, and cannot say what this one does beyond it.
      const isOwnSchema =
        passed?.schemaDigest === schemaDigest ||
        (passed?.schemaDigest === plainDigest && !passed.isApproved);
      if (passed && !isOwnSchema) {
        const change = parsed.success && changeIn(args, parsed.data);
        const how = parsed.success
          ? change && `would ${change}.`
          : `refuses them. ${z.prettifyError(parsed.error)}`;
        if (how)
          throw new Declined(
            `The arguments were checked against another schema of ${declared.name} than the worker's, which ${how}`,
          );
      }
      if (!parsed.success) throw new ToolError(z.prettifyError(parsed.error));
      const stripped = passed?.isApproved ? strippedFrom(inputSchema, args) : [];
      if (stripped.length > 0)
        throw new ToolError(
          `It was approved with ${stripped.join(', ')}, which the tool does not take, so it did not run. Use only the tool's own fields.`,
        );
      return await run(parsed.data, context);
    },
  };
}
