import { expand, type Reference, referencesIn } from './references.ts';
import { secretsIn, unusableVariable, type Values, withSecrets } from './secret-free.ts';
import { looksSecret, secretsWithin } from './written-secrets.ts';

// The settings keep their `${VAR}`. Values are read only to reach the server, and to hide them.

export interface Written {
  command?: string;
  args?: string[];
  env?: Values;
  url?: string;
  headers?: Values;
  bearerTokenEnv?: string;
  secretEnv?: string;
  userToken?: { secretEnv: string };
  oauth?: { clientSecretEnv: string };
}

interface WrittenText {
  path: (string | number)[];
  text: string;
  /** Of its variable or header, or the option before it. */
  name?: string;
}

export function textsOf({ command, args = [], url, env, headers }: Written): WrittenText[] {
  const named = Object.entries({ env, headers }).flatMap(([key, values]) =>
    Object.entries(values ?? {}).flatMap(([name, text]) =>
      typeof text === 'string' ? { path: [key, name], text, name } : [],
    ),
  );
  return [
    ...Object.entries({ command, url }).flatMap(([key, text]) =>
      text ? { path: [key], text } : [],
    ),
    ...args.map((text, i) => ({
      path: ['args', i],
      text,
      name: text.startsWith('-') ? undefined : /^--(?!no-)([\w-]+)$/.exec(args[i - 1] ?? '')?.[1],
    })),
    ...named,
  ];
}

const valueOf = (variable: string): string => process.env[variable]?.trim() ?? '';

function required({ variable, fallback }: Reference): string {
  const value = valueOf(variable) || fallback;
  if (value === undefined) throw unusableVariable(`Set ${variable}, which belay.yaml names.`);
  return value;
}

function filled(values: Values = {}): Record<string, string> {
  const entries = Object.entries(values).map(([name, value]) => [
    name,
    typeof value === 'string' ? expand(value, required) : value,
  ]);
  return withSecrets(Object.fromEntries(entries));
}

function addressOf(written: string): URL {
  const text = expand(written, required);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw unusableVariable(
    `The url ${written} must come to an http or https address with no password. Check its variables.`,
  );
}

type Destination =
  | { url: URL; headers: Record<string, string> }
  | { command: string; args: string[]; env: Record<string, string> };

export function destinationOf(settings: Written): Destination {
  const { command = '', args = [], url, bearerTokenEnv: variable } = settings;
  if (url) {
    const headers = filled(settings.headers);
    if (variable) headers.authorization = `Bearer ${required({ variable })}`;
    return { url: addressOf(url), headers };
  }
  const env = filled(settings.env);
  // A shell, or mcp-remote, would find a variable in the entry's own env.
  const inArgs = (one: Reference): string =>
    (Object.hasOwn(env, one.variable) && env[one.variable]) || required(one);
  return { command: expand(command, inArgs), args: args.map((arg) => expand(arg, inArgs)), env };
}

function referencesOf(settings: Written): (Reference & { isSecret: boolean })[] {
  return textsOf(settings).flatMap(({ path: [key], text, name = '' }) => {
    const secretParts = secretsWithin(expand(text, ({ variable }) => `<${variable}>`)).join();
    const isOwn = ({ variable }: Reference): boolean =>
      key !== 'env' && Object.hasOwn(settings.env ?? {}, variable) && !valueOf(variable);
    return referencesIn(text)
      .filter((one) => !isOwn(one))
      .map(({ variable, fallback }) => ({
        variable,
        fallback,
        isSecret:
          key === 'headers' ||
          (key === 'url' && text.includes('?') && text.lastIndexOf(variable) > text.indexOf('?')) ||
          [name, variable].some(looksSecret) ||
          /(^|_)(key|credentials?|dsn)$/i.test(variable) ||
          secretParts.includes(`<${variable}>`) ||
          secretsWithin(valueOf(variable)).length > 0,
      }));
  });
}

/** Those that only tool-runner should see, and must have. */
export function secretVariablesOf(settings: Written): string[] {
  const { env, headers, bearerTokenEnv, secretEnv, userToken, oauth } = settings;
  const named = [bearerTokenEnv, secretEnv, userToken?.secretEnv, oauth?.clientSecretEnv];
  const referred = referencesOf(settings)
    .filter(
      ({ isSecret, variable, fallback }) =>
        isSecret && (fallback === undefined || valueOf(variable)),
    )
    .map(({ variable }) => variable);
  return [
    ...secretsIn(env),
    ...secretsIn(headers),
    ...named.filter((name) => name !== undefined),
    ...referred,
  ];
}

/** For a failure to connect, which may quote the command or the address. Each value gets its name back. */
export function withReferences(text: string, settings: Written): string {
  return referencesOf(settings)
    .map(({ variable }) => ({ variable, value: valueOf(variable) }))
    .filter(({ value }) => value.length >= 4)
    .sort((a, b) => b.value.length - a.value.length)
    .reduce((rest, { variable, value }) => rest.replaceAll(value, () => `\${${variable}}`), text);
}
