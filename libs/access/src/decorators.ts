import type { Caller } from '@belay/messages';
import { createParamDecorator, type ExecutionContext } from '@nestjs/common';

const callerIn = (context: ExecutionContext): Caller =>
  context.switchToHttp().getRequest<{ caller: Caller }>().caller;

export const CallerOf = createParamDecorator((_data, context) => callerIn(context));
export const ActorOf = createParamDecorator((_data, context) => callerIn(context).actor);
export const Tenant = createParamDecorator((_data, context) => callerIn(context).tenant);
