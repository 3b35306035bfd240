import { closedObject, NamePattern } from '@belay/messages';
import { z } from 'zod';
import { textsOf, type Written } from './mcp-variables.ts';
import { expand, referencesIn } from './references.ts';
import { addressSchema, Headers, SECRET_PARAMETER, VariableName } from './secret-free.ts';
import { looksSecret, secretsWithin } from './written-secrets.ts';

// What the entries of `mcpServers` and `httpTools` have in common.

export const patterns = z.array(z.string().min(1).max(256));

export const serverFields = {
  headers: Headers.optional().describe(
    'Sent with each request. They take `${VARIABLE}`, and `{env: VARIABLE}` for a secret.',
  ),
  bearerTokenEnv: VariableName.optional().describe('The variable with a bearer token.'),
  secretEnv: VariableName.optional().describe(
    'The variable with the secret that signs each request.',
  ),
  sendContext: z
    .union([z.boolean(), z.array(z.string())], 'Give a list of keys, or true for all.')
    .default(false)
    .describe("The keys of a run's context that each call carries, or `true` for all."),
  userToken: closedObject({
    url: addressSchema('https://auth.example.com/belay', 'Requests are signed with secretEnv.'),
    secretEnv: VariableName,
  })
    .optional()
    .describe("The `url` and `secretEnv` of your endpoint that gives the token of a run's user."),
  tools: patterns.default(['*']).describe('Patterns for the tools that agents may use.'),
  idempotent: patterns
    .default([])
    .describe('Patterns for those that may run again when a result is lost.'),
  readOnly: patterns
    .default([])
    .describe('Patterns for those that change nothing, beside any that say so themselves.'),
  repeatable: patterns
    .default([])
    .describe('Patterns for those of which the same call twice means it twice.'),
  tenants: z
    .array(NamePattern)
    .min(1)
    .default(['*'])
    .describe(
      'Who may use it. They share its key, so give each its own entry if it holds their data.',
    ),
  maxConcurrent: z
    .int()
    .positive()
    .max(1000)
    .default(16)
    .describe('The most open calls from each tool-runner. Tenants take turns.'),
};
export type ServerSettings = z.infer<z.ZodObject<typeof serverFields>>;

type Refuse = (message: string, ...path: (string | number)[]) => void;

export const refuserOf =
  (context: z.RefinementCtx, input: unknown): Refuse =>
  (message, ...path) =>
    context.addIssue({ code: 'custom', path, message, input });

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

function faultOfAddress(url: string, example: string): string | undefined {
  if (/^\w+:\/\/[^/?#]*@/.test(url))
    return 'This file holds no secrets, and an address takes no password. Send it in headers, as ${VARIABLE}.';
  // One with variables is checked once they are read.
  const isFine = referencesIn(url).length > 0 || (/^https?:\/\//i.test(url) && URL.canParse(url));
  return isFine ? undefined : `Give an http or https address, such as ${example}.`;
}

/** Refuses a bad address, and a secret that is written out. */
export function checkTexts(server: Written, example: string, refuse: Refuse): void {
  const fault = server.url && faultOfAddress(server.url, example);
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
}
