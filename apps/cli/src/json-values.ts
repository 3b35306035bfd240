import { isJsonObject, messageOf, parseJson } from '@belay/messages';
import { Failure } from './exit.ts';

/** `place` is where the user wrote it, such as a flag. */
export function jsonIn(place: string, text: string): NonNullable<unknown> | null {
  try {
    return parseJson(text) ?? null;
  } catch (error) {
    throw new Failure('usage', `${place}: ${messageOf(error)}`);
  }
}

export function objectIn(place: string, text: string): Record<string, unknown> {
  const value = jsonIn(place, text);
  if (isJsonObject(value)) return value;
  throw new Failure('usage', `${place}: Give a JSON object, such as {"amount": 400}.`);
}
