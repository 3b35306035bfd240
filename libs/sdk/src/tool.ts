import { messageOf, parseWith, ToolDefinition } from '@belay/messages';
import { z } from 'zod';

/**
 * Throw this when the tool surely changed nothing, and the model is told. After any other throw
 * the outcome counts as unknown, since a dropped connection may still have paid.
 */
export class ToolError extends Error {
  override readonly name = 'ToolError';
}

export interface ToolContext {
  runId: string;
  /** The run's `context`, which no model sees. */
  context: Record<string, unknown>;
  /** The same for every attempt of this call. */
  idempotencyKey: string;
  attempt: number;
  /** Aborts when the run is cancelled, the lease is lost or `timeoutSeconds` has passed. */
  signal: AbortSignal;
}

export interface ToolOptions<Input extends z.ZodType<object>> {
  name: string;
  description?: string;
  input: Input;
  /** Whether Belay may run it again when a result is lost. Default: false. */
  idempotent?: boolean;
  /** How long a silent worker keeps a call. Default: 30. */
  leaseSeconds?: number;
  /** A CEL expression such as `args.orderId`: one success for each value, across all runs. */
  oncePer?: string;
  /** When to give the call up as unknown. Default: never. */
  timeoutSeconds?: number;
  run(input: z.output<Input>, context: ToolContext): unknown;
}

export interface Tool {
  definition: ToolDefinition;
  timeoutSeconds: number | undefined;
  run(input: unknown, context: ToolContext): Promise<unknown>;
}

function toJsonSchema(input: z.ZodType): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      // zod's own patterns for formats such as hostname look ahead, which Belay's linear-time engine
      // cannot. The worker still checks them before the tool runs.
      const isBuiltIn = jsonSchema.format !== undefined && jsonSchema.format !== 'regex';
      if (isBuiltIn && /\(\?<?[=!]/.test(jsonSchema.pattern ?? '')) delete jsonSchema.pattern;
    },
  });
  return schema;
}

/** One schema serves the model, Belay's gate and the compiler. */
export function tool<Input extends z.ZodType<object>>(options: ToolOptions<Input>): Tool {
  const { input, run, timeoutSeconds, ...declared } = options;
  return {
    definition: parseWith(ToolDefinition, { ...declared, inputSchema: toJsonSchema(input) }),
    timeoutSeconds,
    async run(args, context) {
      const parsed = await input.safeParseAsync(args).catch((error: unknown) => {
        throw new ToolError(messageOf(error));
      });
      if (!parsed.success) throw new ToolError(z.prettifyError(parsed.error));
      return run(parsed.data, context);
    },
  };
}
