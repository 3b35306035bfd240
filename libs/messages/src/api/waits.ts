import { z } from 'zod';
import { parseJson } from '../json.ts';
import { Id } from '../names.ts';
import { closedObject, JsonValue } from '../parsing.ts';
import type { Wait } from './runs.ts';

export const Answer = closedObject({ questionId: Id, answer: JsonValue });
export type Answer = z.infer<typeof Answer>;

/** What a person types is text, unless the question wants something else. */
export function answerIn(text: string, { schema }: Wait): Answer['answer'] {
  const options = schema?.enum as unknown[] | undefined;
  if (!schema || schema.type === 'string' || options?.includes(text)) return text;
  try {
    return parseJson(text) as Answer['answer'];
  } catch {
    return text;
  }
}

export const OutsideEvent = closedObject({
  name: Id,
  data: z.unknown().optional(),
  id: Id.optional().describe('An event with the id of an earlier one is not taken again.'),
});
export type OutsideEvent = z.infer<typeof OutsideEvent>;
