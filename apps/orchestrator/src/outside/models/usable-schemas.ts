import { describeErrors } from '@belay/messages';
import { type Allowance, checkSchema } from '@belay/rules';
import { LRUCache } from 'lru-cache';
import type { Fields } from '../apis/api.ts';
import { refuse } from '../apis/reading.ts';
import type { Digested } from './new-messages.ts';

const FORMAT_IN = {
  chat: 'response_format',
  responses: 'text.format',
  messages: 'output_config.format',
};

/** By digest, since a program sends the same tools with each request. */
const usable = new LRUCache<string, true>({ max: 10_000 });

/** No call or answer would pass a schema that cannot be checked, and the model would be paid to try again. */
export async function requireUsableSchemas(
  head: Digested[],
  checksAnswer: boolean,
  allowance: Allowance | undefined,
): Promise<void> {
  async function check(path: string, of: string, schema: Fields): Promise<void> {
    const errors = await checkSchema(schema, allowance);
    if (errors.length > 0) refuse(path, `Mend the schema of ${of}. ${describeErrors(errors)}`);
  }
  for (const { entry, digest } of head) {
    if (entry.role !== 'system' || entry.text || usable.get(digest)) continue;
    const { tools, outputSchema, client } = entry;
    if (outputSchema && !checksAnswer) continue;
    for (const { name, inputSchema } of tools) await check('tools', `"${name}"`, inputSchema);
    if (outputSchema && client) await check(FORMAT_IN[client.api], 'the answer', outputSchema);
    usable.set(digest, true);
  }
}
