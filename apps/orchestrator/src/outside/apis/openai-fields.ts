import type { ClientSettings } from '@belay/messages';
import { z } from 'zod';
import type { Fields, Shown } from './api.ts';
import { refuse, Typed } from './reading.ts';

// What OpenAI's two APIs name alike.

export const openAiFields = {
  model: z.string(),
  tools: z.array(Typed).default([]),
  tool_choice: z
    .union(
      [z.enum(['auto', 'none', 'required']), Typed],
      'Give auto, none, required or one function.',
    )
    .optional(),
  parallel_tool_calls: z.boolean().optional(),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  stream: z.boolean().default(false),
};

export function toolChoiceOf(given: string | Typed | undefined): ClientSettings['toolChoice'] {
  if (typeof given !== 'object')
    return given === 'none' || given === 'required' ? given : undefined;
  const { name } = (given.function ?? given) as Fields;
  return given.type === 'function' && typeof name === 'string'
    ? { tool: name }
    : refuse(
        'tool_choice',
        'Give auto, none, required or one function. To narrow the choice, send fewer tools.',
      );
}

export const argumentsOf = (call: Shown['calls'][number]): string => JSON.stringify(call.arguments);
