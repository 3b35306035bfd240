import { closedObject, NamePattern } from '@belay/messages';
import { z } from 'zod';
import { secretVariablesOf, textsOf } from './mcp-variables.ts';
import { expand, referencesIn } from './references.ts';
import { Environment, Headers, SECRET_PARAMETER, VariableName } from './secret-free.ts';
import { looksSecret, secretsWithin } from './written-secrets.ts';

const patterns = z.array(z.string().min(1).max(256));

/** Stands where a variable's value will be. */
const HOLE = '\0';

function holdsSecret(written: string, key: unknown, name = ''): boolean {
  const text = expand(written, ({ fallback }) => fallback || HOLE);
  const found = secretsWithin(text);
  if (looksSecret(name)) found.push(text);
  if (key === 'url') {
    const parameters = [...new URLSearchParams(/\?([^#]*)/.exec(text)?.[1])];
    found.push(...parameters.flatMap(([one, value]) => (SECRET_PARAMETER.test(one) ? value : [])));
  }
  return found.some((secret) => secret !== '' && !secret.includes(HOLE));
}

function faultOfAddress(url: string): string | undefined {
  if (/^\w+:\/\/[^/?#]*@/.test(url))
    return 'This file holds no secrets, and an address takes no password. Send it in headers, as ${VARIABLE}.';
  // One with variables is checked once they are read.
  const isFine = referencesIn(url).length > 0 || (/^https?:\/\//i.test(url) && URL.canParse(url));
  return isFine ? undefined : 'Give an http or https address, such as https://example.com/mcp.';
}

export const McpServerSettings = closedObject({
  type: z
    .enum(
      ['stdio', 'http', 'streamable-http', 'streamableHttp'],
      "Set type to stdio or http. In place of sse, give the server's streamable HTTP address, which often ends in /mcp.",
    )
    .optional()
    .describe('As other clients write it. It must agree with command or url.'),
  command: z
    .string()
    .min(1)
    .optional()
    .describe('A program to talk to over stdio. No shell reads it.'),
  args: z.array(z.string('Give text, in quotes.')).optional(),
  env: Environment.optional(),
  url: z.string().min(1).optional().describe('Of a streamable HTTP server.'),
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
  const refuse = (message: string, ...path: (string | number)[]): void =>
    context.addIssue({ code: 'custom', path, message, input: server });
  if (!server.command === !server.url) return refuse('Give either command or url.', 'command');
  const foreign = server.url
    ? (['args', 'env'] as const)
    : (['headers', 'bearerTokenEnv'] as const);
  for (const key of foreign.filter((one) => server[one]))
    refuse(`It goes with ${server.url ? 'command' : 'url'}. Remove it.`, key);
  if (server.type && (server.type === 'stdio') !== !server.url)
    refuse(`It goes with ${server.url ? 'command' : 'url'}. Remove it.`, 'type');
  const fault = server.url && faultOfAddress(server.url);
  if (fault) return refuse(fault, 'url');
  for (const { path, text, name } of textsOf(server)) {
    if (/(?<!\$)\$\{(input:|workspaceFolder\}|userHome\})/.test(text))
      refuse(
        'Only an editor can fill this in. Write a path, or ${VARIABLE} and set that variable.',
        ...path,
      );
    else if (holdsSecret(text, path[0], name))
      refuse(
        'This file holds no secrets. Write ${VARIABLE} in its place, with no default, and set that variable.',
        ...path,
      );
  }
});
export type McpServerSettings = z.infer<typeof McpServerSettings>;

export { secretVariablesOf };
