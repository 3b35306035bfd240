import { fetchOutside, type Issuer } from '@belay/config';
import { BelayError, type Caller, DEFAULT_TENANT, isJsonObject, ROLES } from '@belay/messages';
import type { JWTPayload, JWTVerifyGetKey } from 'jose';

const CLOCK_TOLERANCE_SECONDS = 5;
/** An unknown key id fetches the issuer's keys again, but no more often than this. */
const REFETCH_AFTER_MS = 3000;
/** Faults of the issuer's server or the network, which say nothing about the token. */
const OUTAGES = ['ERR_JOSE_GENERIC', 'ERR_JWKS_TIMEOUT', 'ERR_JWKS_INVALID'];

const refuse = (why: string): BelayError =>
  new BelayError('unauthenticated', `The token is refused: ${why}`);

/** A name with dots is tried whole, as Auth0 has them, and then as a path, as Keycloak does. */
function claimOf(claims: JWTPayload, name: string): unknown {
  const step = (found: unknown, part: string): unknown =>
    isJsonObject(found) ? found[part] : undefined;
  return claims[name] ?? name.split('.').reduce(step, claims);
}

function callerOf(issuer: Issuer, claims: JWTPayload): Caller {
  const text = (claim: string): string => {
    const value = claimOf(claims, claim);
    if (typeof value === 'string' && value) return value;
    throw refuse(
      `it has no "${claim}" claim. Have the issuer add it, or name another in belay.yaml.`,
    );
  };
  // Some issuers send this claim as a string.
  const isVerified = [true, 'true'].includes((claims.email_verified ?? true) as string);
  if (issuer.nameClaim === 'email' && !isVerified)
    throw refuse('its email address is not verified. Verify it with the issuer.');
  const tenant = issuer.tenantClaim ? text(issuer.tenantClaim) : (issuer.tenant ?? DEFAULT_TENANT);
  const name = text(issuer.nameClaim);
  if (issuer.endUsers) {
    const { agents, contextClaims } = issuer.endUsers;
    const found = contextClaims.map((claim) => [claim, claimOf(claims, claim)] as const);
    const context = Object.fromEntries(found.filter(([, value]) => value !== undefined));
    return {
      tenant,
      actor: { name, via: 'user' },
      roles: [],
      groups: [],
      agents,
      ofUser: { context },
    };
  }
  const groups = [claimOf(claims, issuer.groupsClaim)]
    .flat()
    .filter((group) => typeof group === 'string');
  return {
    tenant,
    actor: { name, via: 'oidc' },
    roles: ROLES.filter((role) => issuer.roles?.[role]?.some((group) => groups.includes(group))),
    groups,
  };
}

/** Checks OIDC tokens against the keys of the issuers in `belay.yaml`. A token names no address. */
export class Tokens {
  private readonly keySets = new Map<string, JWTVerifyGetKey>();
  /** Imported late, so that a process that sees only keys starts without it. */
  private library?: Promise<typeof import('jose')>;

  constructor(private readonly issuers: Issuer[]) {}

  async verify(token: string): Promise<Caller> {
    const jose = await (this.library ??= import('jose'));
    try {
      const { iss, aud } = jose.decodeJwt(token);
      const issuer = this.issuers.find(
        ({ issuer, audience }) => issuer === iss && [aud].flat().includes(audience),
      );
      if (!issuer) throw refuse('its issuer and audience are not under oidc in belay.yaml.');
      const { jwksUrl } = issuer;
      const keys =
        this.keySets.get(jwksUrl) ??
        jose.createRemoteJWKSet(new URL(jwksUrl), {
          cooldownDuration: REFETCH_AFTER_MS,
          [jose.customFetch]: fetchOutside,
        });
      this.keySets.set(jwksUrl, keys);
      const options = { requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
      return callerOf(issuer, (await jose.jwtVerify(token, keys, options)).payload);
    } catch (error) {
      if (error instanceof BelayError) throw error;
      if (error instanceof jose.errors.JOSEError && !OUTAGES.includes(error.code))
        throw refuse(`${error.message}. Sign in again.`);
      throw new BelayError(
        'unavailable',
        "The issuer's keys cannot be fetched. Check its jwksUrl.",
      );
    }
  }
}
