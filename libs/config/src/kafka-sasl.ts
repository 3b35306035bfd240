import { z } from 'zod';
import { PasswordFile } from './secret-files.ts';
import { isHttpsOrLoopback } from './secret-free.ts';

const WITH_PASSWORD = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;
const MECHANISMS = [...WITH_PASSWORD, 'oauthbearer', 'aws_msk_iam'] as const;
const MECHANISM_HINT = 'Set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER or AWS_MSK_IAM.';
const EXTENSIONS_HINT =
  'Give NAME=VALUE with commas between several, such as logicalCluster=lkc-1,identityPoolId=pool-1. A name has only letters, and is not auth.';
const REGION_HINT = "Set it to the cluster's region, such as eu-west-1.";
const REGION_OF_BROKER = /\.kafka(?:-serverless)?\.([a-z\d-]+)\.amazonaws\.com(?:\.cn)?:/;

interface User {
  username: string;
  password: string;
}
type TokenSource =
  (User & { tokenUrl: string; scope?: string; audience?: string }) | { tokenFile: string };

export type KafkaSasl =
  | ({ mechanism: (typeof WITH_PASSWORD)[number] } & User)
  | ({ mechanism: 'oauthbearer'; extensions?: Record<string, string> } & TokenSource)
  | { mechanism: 'aws_msk_iam'; region: string };

const TokenUrl = z
  .url({ error: 'Give an address such as https://login.example.com/oauth2/token.', abort: true })
  .refine(isHttpsOrLoopback, "The client's secret is sent there. Use https.")
  .refine(
    (url) => !new URL(url).username && !new URL(url).password,
    'Move the login to BELAY_KAFKA_SASL_USERNAME and BELAY_KAFKA_SASL_PASSWORD.',
  );

const Extensions = z
  .string()
  .transform((list) =>
    list
      .split(',')
      .map((pair) => /^\s*(?!auth\s*=)([A-Za-z]+)\s*=\s*([!-~][ -~]*)$/.exec(pair.trimEnd())),
  )
  .refine((pairs) => !pairs.includes(null), EXTENSIONS_HINT)
  .transform((pairs): Record<string, string> =>
    Object.fromEntries(pairs.map((pair) => [pair?.[1], pair?.[2]])),
  );

export const SaslVariables = z.object({
  BELAY_KAFKA_SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(z.enum(MECHANISMS, MECHANISM_HINT))
    .optional(),
  BELAY_KAFKA_SASL_USERNAME: z.string().optional(),
  BELAY_KAFKA_SASL_PASSWORD: z.string().optional(),
  BELAY_KAFKA_SASL_PASSWORD_FILE: PasswordFile.optional(),
  BELAY_KAFKA_OAUTH_TOKEN_URL: TokenUrl.optional(),
  BELAY_KAFKA_OAUTH_SCOPE: z.string().optional(),
  BELAY_KAFKA_OAUTH_AUDIENCE: z.string().optional(),
  BELAY_KAFKA_OAUTH_TOKEN_FILE: z.string().optional(),
  BELAY_KAFKA_OAUTH_EXTENSIONS: Extensions.optional(),
  BELAY_KAFKA_AWS_REGION: z
    .string()
    .regex(/^[a-z]+(-[a-z]+)+-\d+$/, REGION_HINT)
    .optional(),
  // Other settings, which may tell the region.
  BELAY_KAFKA_BROKERS: z.string().optional(),
  AWS_REGION: z.string().optional(),
  AWS_DEFAULT_REGION: z.string().optional(),
});
type Variables = z.output<typeof SaslVariables>;
type Refuse = (variable: keyof Variables, message: string) => undefined;

const OF_USER = [
  'BELAY_KAFKA_SASL_USERNAME',
  'BELAY_KAFKA_SASL_PASSWORD',
  'BELAY_KAFKA_SASL_PASSWORD_FILE',
] as const;
const OF_ENDPOINT = [
  'BELAY_KAFKA_OAUTH_TOKEN_URL',
  'BELAY_KAFKA_OAUTH_SCOPE',
  'BELAY_KAFKA_OAUTH_AUDIENCE',
] as const;
const OF_OAUTH = [
  ...OF_ENDPOINT,
  'BELAY_KAFKA_OAUTH_TOKEN_FILE',
  'BELAY_KAFKA_OAUTH_EXTENSIONS',
] as const;

function userOf(
  set: Variables,
  refuse: Refuse,
  [name, secret] = ['a user name', 'a password'],
): User | undefined {
  const username = set.BELAY_KAFKA_SASL_USERNAME;
  const password = set.BELAY_KAFKA_SASL_PASSWORD ?? set.BELAY_KAFKA_SASL_PASSWORD_FILE;
  if (!username) refuse('BELAY_KAFKA_SASL_USERNAME', `SASL needs ${name}. Set it.`);
  if (!password) {
    refuse(
      'BELAY_KAFKA_SASL_PASSWORD',
      `SASL needs ${secret}. Set it, or BELAY_KAFKA_SASL_PASSWORD_FILE.`,
    );
  }
  if (set.BELAY_KAFKA_SASL_PASSWORD && set.BELAY_KAFKA_SASL_PASSWORD_FILE) {
    refuse('BELAY_KAFKA_SASL_PASSWORD', 'Set it or BELAY_KAFKA_SASL_PASSWORD_FILE, not both.');
  }
  return username && password ? { username, password } : undefined;
}

function refuseAny(
  set: Variables,
  refuse: Refuse,
  names: readonly (keyof Variables)[],
  why: string,
): void {
  for (const name of names) if (set[name]) refuse(name, `${why} Remove it.`);
}

function tokenSourceOf(set: Variables, refuse: Refuse): TokenSource | undefined {
  const { BELAY_KAFKA_OAUTH_TOKEN_FILE: tokenFile, BELAY_KAFKA_OAUTH_TOKEN_URL: tokenUrl } = set;
  if (tokenFile) {
    refuseAny(
      set,
      refuse,
      [...OF_USER, ...OF_ENDPOINT],
      'The token comes from BELAY_KAFKA_OAUTH_TOKEN_FILE.',
    );
    return { tokenFile };
  }
  if (!tokenUrl) {
    return refuse(
      'BELAY_KAFKA_OAUTH_TOKEN_URL',
      "Set it to your issuer's token endpoint, or set BELAY_KAFKA_OAUTH_TOKEN_FILE.",
    );
  }
  const client = userOf(set, refuse, [
    "the OAuth client's id here",
    "the OAuth client's secret here",
  ]);
  const { BELAY_KAFKA_OAUTH_SCOPE: scope, BELAY_KAFKA_OAUTH_AUDIENCE: audience } = set;
  return client && { ...client, tokenUrl, scope, audience };
}

/** The brokers' names come before AWS's variables, which tell where the process runs. */
function regionOf(set: Variables, refuse: Refuse): string | undefined {
  return (
    set.BELAY_KAFKA_AWS_REGION ??
    REGION_OF_BROKER.exec(set.BELAY_KAFKA_BROKERS ?? '')?.[1] ??
    set.AWS_REGION ??
    set.AWS_DEFAULT_REGION ??
    refuse('BELAY_KAFKA_AWS_REGION', REGION_HINT)
  );
}

export function saslOf(set: Variables, refuse: Refuse): KafkaSasl | undefined {
  const mechanism = set.BELAY_KAFKA_SASL_MECHANISM;
  if (mechanism !== 'oauthbearer')
    refuseAny(set, refuse, OF_OAUTH, 'It needs BELAY_KAFKA_SASL_MECHANISM=OAUTHBEARER.');
  if (mechanism !== 'aws_msk_iam')
    refuseAny(
      set,
      refuse,
      ['BELAY_KAFKA_AWS_REGION'],
      'It needs BELAY_KAFKA_SASL_MECHANISM=AWS_MSK_IAM.',
    );

  if (mechanism === 'oauthbearer') {
    const source = tokenSourceOf(set, refuse);
    return source && { mechanism, extensions: set.BELAY_KAFKA_OAUTH_EXTENSIONS, ...source };
  }
  if (mechanism === 'aws_msk_iam') {
    refuseAny(set, refuse, OF_USER, "AWS_MSK_IAM takes AWS's own credentials.");
    const region = regionOf(set, refuse);
    return region ? { mechanism, region } : undefined;
  }
  if (!mechanism && !OF_USER.some((name) => set[name])) return undefined;
  if (!mechanism) refuse('BELAY_KAFKA_SASL_MECHANISM', MECHANISM_HINT);
  const user = userOf(set, refuse);
  return mechanism && user && { mechanism, ...user };
}
