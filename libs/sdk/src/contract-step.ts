import { messageOf, type Stage, type StepResult } from '@belay/messages';
import { z } from 'zod';
import { type Tool, tool, type ToolContext, ToolError } from './tool.ts';

export interface StepOptions {
  /** The `tool` of the processor `{type: 'custom'}`. */
  name: string;
  /** It may run twice. If it throws, the run fails. */
  run(value: unknown, context: ToolContext & { stage: Stage }): StepResult | Promise<StepResult>;
}

/** A custom processor of a contract. Give it to a worker, and not to an agent's `tools`. */
export function contractStep({ name, run }: StepOptions): Tool {
  return tool({
    name,
    input: z.object({ stage: z.enum(['input', 'output']), value: z.unknown() }),
    async run({ stage, value }, context) {
      try {
        return await run(value, { ...context, stage });
      } catch (error) {
        throw new ToolError(messageOf(error));
      }
    },
  });
}
