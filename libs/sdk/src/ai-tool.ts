import { MAX_PROGRESS_CHARACTERS } from '@belay/messages';
import { isObject, refuse } from './checks.ts';
import type { ToolContext } from './tool.ts';

/** A tool of the AI SDK, as far as Belay reads it. */
export interface AiTool<Arguments = never, Result = unknown> {
  description?: unknown;
  inputSchema: unknown;
  execute?: (
    input: Arguments,
    options: never,
  ) => AsyncIterable<Result> | PromiseLike<Result> | Result;
  needsApproval?: unknown;
  toModelOutput?: (options: never) => unknown;
}

/** These keys are for its own loop and its providers. */
const NOT_READ =
  /^(type|title|metadata|providerOptions|strict|deferLoading|replay|inputExamples|outputSchema|contextSchema|onInput\w+)$/;

/** A generator's last value is its result, and those before are its progress. */
async function lastOf(output: unknown, { progress }: ToolContext): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (const value of output as AsyncIterable<unknown>) {
    // Only now is it known not to be the result, which the run's user may not be meant to see.
    if (last !== undefined && JSON.stringify(last).length <= MAX_PROGRESS_CHARACTERS)
      progress(last);
    last = value;
  }
  return last;
}

/** The same tool, with `input` and `run`. */
export function fromAiTool(given: AiTool & { name: string }): object {
  const { inputSchema, execute, needsApproval, toModelOutput, ...rest } = given;
  const { name, description = '' } = rest;
  if (typeof execute !== 'function')
    refuse(`${name}.execute`, 'Give the function that does the work.');
  if (needsApproval)
    refuse(
      `${name}.needsApproval`,
      `Belay's gate decides this. Give the agent the rule {tool: "${name}", action: "require_approval"}, and set needsApproval to false.`,
    );
  if (typeof description !== 'string')
    refuse(`${name}.description`, 'Give text, since it is saved with the agent.');
  const isLazy = typeof inputSchema === 'function' && !('~standard' in inputSchema);
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([key]) => !NOT_READ.test(key))),
    input: isLazy ? inputSchema() : inputSchema,
    async run(input: never, call: ToolContext) {
      const { idempotencyKey: toolCallId, signal: abortSignal, context } = call;
      const options = {
        toolCallId,
        abortSignal,
        messages: [],
        context,
        experimental_context: context,
      };
      const output = await lastOf(await execute(input, options as never), call);
      if (!toModelOutput) return output;
      // It may be there to keep a part of the output from the model.
      const shown = await toModelOutput({ toolCallId, input, output } as never);
      return isObject(shown) && 'value' in shown ? shown.value : shown;
    },
  };
}
