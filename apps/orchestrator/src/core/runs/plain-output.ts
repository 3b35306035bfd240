import { type AgentDefinition, parseJson } from '@belay/messages';
import { type Allowance, validateAgainst } from '@belay/rules';
import type { PlainOutput } from '../machine/inputs.ts';

/** A longer answer is checked where it holds up no other run. */
const MAX_CHARACTERS = 32_000;

/**
 * An answer that is bare JSON and meets a contract without processors. Most do, and they need no
 * trip to contract-validator. Whatever must be unwrapped, mended or refused is left to it.
 */
export async function plainOutput(
  { output }: AgentDefinition,
  text: string,
  /** One that must not wait, so that a costly schema is left to contract-validator too. */
  allowance?: Allowance,
): Promise<PlainOutput | undefined> {
  const { schema, processors } = output ?? {};
  if (schema?.type !== 'object' || processors?.length) return undefined;
  if (text.length > MAX_CHARACTERS || !text.startsWith('{')) return undefined;
  try {
    const value = parseJson(text.trim());
    return (await validateAgainst(schema, value, allowance)).length === 0
      ? { text, value }
      : undefined;
  } catch {
    return undefined;
  }
}
