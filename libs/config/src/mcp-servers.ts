import { closedObject, NamePattern } from '@belay/messages';
import { z } from 'zod';
import {
  addressSchema,
  Environment,
  Headers,
  refuseWrittenSecrets,
  secretsIn,
  VariableName,
} from './secret-free.ts';

const patterns = z.array(z.string().min(1).max(256));

export const McpServerSettings = closedObject({
  command: z
    .string()
    .min(1)
    .optional()
    .describe('A program to talk to over stdio. No shell reads it.'),
  args: z.array(z.string('Give text, in quotes.')).optional(),
  env: Environment.optional(),
  url: addressSchema(
    'https://example.com/mcp',
    'Send it in headers, as {env: VARIABLE}.',
  ).optional(),
  headers: Headers.optional(),
  bearerTokenEnv: VariableName.optional(),
  tools: patterns.default(['*']).describe('Those that agents may use.'),
  idempotent: patterns.default([]).describe('Those that may run again when a result is lost.'),
  readOnly: patterns.default([]).describe('Those that change nothing, beside any that say so.'),
  repeatable: patterns.default([]).describe('Those of which the same call twice means it twice.'),
  tenants: z.array(NamePattern).min(1).default(['*']),
  timeoutSeconds: z.number().positive().max(86_400).default(60),
  maxConcurrent: z.int().positive().max(1000).default(16),
}).superRefine((server, context) => {
  const refuse = (message: string, ...path: string[]): void =>
    context.addIssue({ code: 'custom', path, message, input: server });
  if (!server.command === !server.url) return refuse('Give either command or url.', 'command');
  const foreign = server.url
    ? (['args', 'env'] as const)
    : (['headers', 'bearerTokenEnv'] as const);
  for (const key of foreign.filter((one) => server[one]))
    refuse(`It goes with ${server.url ? 'command' : 'url'}. Remove it.`, key);
  for (const key of ['env', 'headers'] as const) refuseWrittenSecrets(context, key, server[key]);
});
export type McpServerSettings = z.infer<typeof McpServerSettings>;

export function secretVariablesOf({ env, headers, bearerTokenEnv }: McpServerSettings): string[] {
  return [...secretsIn(env), ...secretsIn(headers), ...(bearerTokenEnv ? [bearerTokenEnv] : [])];
}
