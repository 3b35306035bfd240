import { Config, fetchOutside, type Issuer, withSecrets } from '@belay/config';
import { parsed } from '@belay/http';
import { BelayError, closedObject, messageOf } from '@belay/messages';
import { Log } from '@belay/telemetry';
import { Body, Controller, Get, HttpCode, Post } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Configuration } from 'openid-client';
import { z } from 'zod';

const text = z.string().min(1).max(512);
const Start = closedObject({ issuer: z.int().nonnegative(), url: z.url().max(8192) });
const Finish = closedObject({ ...Start.shape, verifier: text, state: text, nonce: text });

type Offered = Issuer & Required<Pick<Issuer, 'signIn'>>;

const isLoopback = (url: string): boolean =>
  ['localhost', '127.0.0.1', '[::1]'].includes(new URL(url).hostname);

/**
 * OIDC's code flow with PKCE, for the console. The browser keeps the secrets of its attempt and then
 * the token, so there is no session here, and any replica can finish what another began.
 */
@Controller('sign-in')
export class SignInController {
  private readonly issuers: Offered[];
  private readonly clients = new LRUCache<Offered, Configuration>({
    max: 100,
    ttl: 600_000,
    fetchMethod: (issuer) => this.discover(issuer),
  });

  constructor(
    config: Config,
    private readonly log: Log,
  ) {
    this.issuers = config.oidc.filter((issuer): issuer is Offered => issuer.signIn !== undefined);
  }

  @Get()
  list(): { issuers: string[] } {
    return { issuers: this.issuers.map(({ issuer, signIn }) => signIn.label ?? issuer) };
  }

  @Post('start')
  @HttpCode(200)
  async start(@Body(parsed(Start)) { issuer, url }: z.infer<typeof Start>): Promise<object> {
    const { oidc, client, signIn } = await this.reach(issuer);
    const verifier = oidc.randomPKCECodeVerifier();
    const state = oidc.randomState();
    const nonce = oidc.randomNonce();
    const { href } = oidc.buildAuthorizationUrl(client, {
      ...signIn.parameters,
      redirect_uri: url,
      scope: signIn.scopes.join(' '),
      state,
      nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
    return { url: href, verifier, state, nonce };
  }

  @Post('finish')
  @HttpCode(200)
  async finish(@Body(parsed(Finish)) attempt: z.infer<typeof Finish>): Promise<object> {
    const { oidc, client, signIn, audience } = await this.reach(attempt.issuer);
    const tokens = await oidc
      .authorizationCodeGrant(client, new URL(attempt.url), {
        pkceCodeVerifier: attempt.verifier,
        expectedState: attempt.state,
        expectedNonce: attempt.nonce,
      })
      .catch((error: Error & { error?: string }) => {
        throw new BelayError(
          'unauthenticated',
          `The sign-in failed (${error.error ?? error.message}). Try again.`,
        );
      });
    // The API takes the token that is made out to its audience.
    return { token: audience === signIn.clientId ? tokens.id_token : tokens.access_token };
  }

  private async reach(index: number) {
    const issuer = this.issuers[index];
    if (!issuer) throw new BelayError('not_found', 'belay.yaml offers no such issuer.');
    const client = await this.clients.forceFetch(issuer).catch((error: unknown) => {
      this.log.warn(
        { issuer: issuer.issuer, cause: messageOf(error) },
        'an issuer was not reached',
      );
      throw new BelayError(
        'unavailable',
        "The issuer cannot be reached. The gateway's log says why.",
      );
    });
    return { ...issuer, client, oidc: await import('openid-client') };
  }

  private async discover({
    issuer,
    signIn: { clientId, clientSecretEnv: env },
  }: Offered): Promise<Configuration> {
    const oidc = await import('openid-client');
    const { secret } = withSecrets(env ? { secret: { env } } : {});
    return oidc.discovery(new URL(issuer), clientId, secret, undefined, {
      timeout: 10,
      [oidc.customFetch]: fetchOutside,
      execute: isLoopback(issuer) ? [oidc.allowInsecureRequests] : [],
    });
  }
}
