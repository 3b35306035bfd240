import { BelayError } from '@belay/messages';
import {
  type CanActivate,
  createParamDecorator,
  type ExecutionContext,
  SetMetadata,
} from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Keys } from './keys.ts';

type Need = 'nothing' | 'key' | 'admin';
type Request = FastifyRequest & { tenant?: string };

const NEED = 'belay:requires';

/** What a controller's callers must show. A controller that does not say serves nobody. */
export const Requires = (need: Need): ClassDecorator => SetMetadata(NEED, need);

/** The caller's tenant. */
export const Tenant = createParamDecorator(
  (_data, context) => context.switchToHttp().getRequest<Request>().tenant,
);

export class AccessGuard implements CanActivate {
  constructor(private readonly keys: Keys) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const need = Reflect.getMetadata(NEED, context.getClass()) as Need | undefined;
    if (need === 'nothing') return true;
    if (!need) throw new Error(`${context.getClass().name} does not say what it requires.`);

    const request = context.switchToHttp().getRequest<Request>();
    const [, key] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!key)
      throw new BelayError('unauthenticated', 'Send the header "Authorization: Bearer KEY".');
    const caller = await this.keys.callerOf(key);
    if (!caller)
      throw new BelayError('unauthenticated', "Unknown key. Use the admin's or a tenant's.");
    if (need === 'admin' && !caller.isAdmin) {
      throw new BelayError('forbidden', 'This needs the admin key (BELAY_ADMIN_KEY).');
    }
    request.tenant = caller.tenant;
    return true;
  }
}
