import { ConfigError } from './errors.ts';

const SECRET = /^whsec_(?=.{32})([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

/** While a secret is being replaced there are two, and each signs. `field` names the variable. */
export function signingSecretsIn(value: string | undefined, field: string): string[] {
  const secrets = (value ?? '').trim().split(/\s+/);
  if (secrets.every((secret) => SECRET.test(secret))) return secrets;
  throw new ConfigError(
    `${field}: set the variable that it names to whsec_ and the output of: openssl rand -base64 32`,
  );
}
