import { closedObject } from '@belay/messages';
import { z } from 'zod';
import { ConfigError } from './errors.ts';
import { looksSecret, secretsWithin } from './written-secrets.ts';

// `belay.yaml` names secrets and holds none.

export const SECRET_PARAMETER = /key|token|secret|password|auth|^(sig|code)$/i;

export function addressSchema(example: string, fix: string): z.ZodURL {
  return z
    .url({
      protocol: /^https?$/,
      error: `Give an http or https address, such as ${example}.`,
      abort: true,
    })
    .refine((url) => {
      const { username, password, searchParams } = new URL(url);
      const hasSecret = [...searchParams.keys()].some((name) => SECRET_PARAMETER.test(name));
      return !username && !password && !hasSecret;
    }, `This file holds no secrets. ${fix}`);
}

export const isHttpsOrLoopback = (url: string): boolean =>
  /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/])/.test(new URL(url).href);

export const VariableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'Give the name of an environment variable, not the key itself.');

export const Headers = z.record(
  z.string().regex(/^[\w-]+$/, 'Name a header with letters, digits, _ and -.'),
  z.union(
    [z.string().regex(/^[ -~]*$/, 'Use one line of ASCII.'), closedObject({ env: VariableName })],
    'Give one line of ASCII in quotes, or {env: VARIABLE} for a secret.',
  ),
);

export const Environment = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'Name a variable with letters, digits and _.'),
  z.union(
    [z.string(), closedObject({ env: VariableName })],
    'Give text in quotes, or {env: VARIABLE} for a secret.',
  ),
);

export type Values = Record<string, string | { env: string }>;

export function refuseWrittenSecrets(
  context: z.RefinementCtx,
  key: string,
  values: Values = {},
): void {
  const message = 'This file holds no secrets. Write {env: VARIABLE}.';
  for (const [name, value] of Object.entries(values))
    if (typeof value === 'string' && (looksSecret(name) || secretsWithin(value).length > 0))
      context.addIssue({ code: 'custom', path: [key, name], message });
}

export const secretsIn = (values: Values = {}): string[] =>
  Object.values(values).flatMap((value) => (typeof value === 'string' ? [] : value.env));

export const unusableVariable = (message: string): Error =>
  Object.assign(new ConfigError(message), { code: 'NO_SECRET' });

export function withSecrets(values: Values = {}): Record<string, string> {
  const valueOf = (variable: string): string => {
    const value = process.env[variable]?.trim();
    if (value) return value;
    throw unusableVariable(`Set ${variable}, which belay.yaml names.`);
  };
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      typeof value === 'string' ? value : valueOf(value.env),
    ]),
  );
}

/** A server may quote the key that it refuses, and a script may print its environment. */
export function withoutSecrets(text: string, variables: string[]): string {
  return (
    variables
      .flatMap((name) => process.env[name]?.trim().replace(/^(Bearer|Basic) /i, '') || [])
      .flatMap((secret) => [secret, encodeURIComponent(secret), ...secretsWithin(secret)])
      // A shorter value is no key, and would match by chance.
      .filter(({ length }) => length >= 8)
      .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
  );
}
