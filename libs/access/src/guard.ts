import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { Config } from '@belay/config';
import type { Durable } from '@belay/durable';
import { BelayError, type Caller, OPEN_ROUTES, type Route, ROUTES } from '@belay/messages';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { readCallToken } from './call-tokens.ts';
import { Callers } from './callers.ts';
import { Rates } from './rates.ts';

const RECHECK_MS = 1000;

export function credentialOf({
  authorization = '',
  'x-api-key': key,
}: IncomingHttpHeaders): string {
  const [, credential = key?.toString()] = /^Bearer +(\S+)$/i.exec(authorization) ?? [];
  if (credential) return credential;
  throw new BelayError('unauthenticated', 'Send the header "Authorization: Bearer KEY".');
}

function authorise({ roles, servesHeldKeys, servesUsers }: Route, caller: Caller): void {
  if (caller.actor.via === 'user') {
    if (servesUsers) return;
    throw new BelayError('forbidden', "An end user's token cannot do this. Use a key.");
  }
  const held = caller.actor.via === 'operator' ? ['operator', ...caller.roles] : caller.roles;
  if (!roles.some((role) => held.includes(role))) {
    const message = roles.includes('operator')
      ? 'This needs the admin key (BELAY_ADMIN_KEY).'
      : `This needs the role ${roles.join(' or ')}, and you have ${held.join(', ') || 'none'}.`;
    throw new BelayError('forbidden', message);
  }
  if (caller.agents && !servesHeldKeys) {
    const message = 'This spans all agents, and the key is held to some. Use another key.';
    throw new BelayError('forbidden', message);
  }
}

/** Lets a request through if `ROUTES` allows its caller. A route that is not there serves nobody. */
export class AccessGuard implements CanActivate {
  private readonly callers: Callers;
  private readonly rates: Rates;
  private readonly open = new Map<ServerResponse, () => Promise<Caller>>();

  constructor(durable: Durable, config: Config) {
    this.callers = new Callers(durable.store, config, () => durable.clock.now());
    this.rates = new Rates(config.quotas, () => durable.clock.steady());
    durable.every(RECHECK_MS, 'checking open requests', () => this.cutRevoked());
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<FastifyRequest & { caller?: Caller }>();
    const name = `${request.method.replace('HEAD', 'GET')} ${request.routeOptions.url}`;
    if (OPEN_ROUTES.includes(name)) return true;
    const route = ROUTES[name];
    if (!route) throw new Error(`${name} declares no role.`);

    const { headers } = request;
    if (route.takesCallToken) return Boolean(readCallToken(credentialOf(headers)));
    const identify = (): Promise<Caller> => this.identify(headers);
    request.caller = await identify();
    authorise(route, request.caller);
    if (!route.isUnmetered) this.rates.admit(request.caller);

    const { raw: response } = context.switchToHttp().getResponse<FastifyReply>();
    if (!response.destroyed) this.open.set(response, identify);
    response.once('close', () => this.open.delete(response));
    return true;
  }

  async identify(headers: IncomingHttpHeaders): Promise<Caller> {
    return this.callers.identify(credentialOf(headers), headers['belay-tenant']?.toString());
  }

  /** A long poll or an event stream would otherwise outlive its key. */
  private async cutRevoked(): Promise<void> {
    const checks = [...this.open].map(([response, identify]) =>
      identify().catch(
        (error: BelayError) => error.code === 'unauthenticated' && response.destroy(),
      ),
    );
    await Promise.all(checks);
  }
}
