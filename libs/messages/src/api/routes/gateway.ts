import { ApiKey, Caller, KeyRequest, NewKey, NewTenant, ROLES, TenantRequest } from '../access.ts';
import { DeadLetter, WholeDeadLetter } from '../dead-letters.ts';
import { ListQuery, pageSchema } from '../paging.ts';
import { ParkedRecord } from '../parked.ts';
import { Pause, PauseRequest, PolicyRequest, TenantPolicy } from '../policy.ts';
import { UserToken, UserTokenRequest } from '../users.ts';
import { ADMIN, DRIVES_RUNS, OPERATOR, PAUSES, READS } from './roles.ts';
import { routesOf } from './route.ts';

export const GATEWAY_ROUTES = routesOf('gateway', {
  'GET /v1/me': {
    id: 'getCaller',
    summary: 'Say who is calling',
    roles: ROLES,
    servesHeldKeys: true,
    answer: Caller,
  },
  'POST /v1/tenants': {
    id: 'createTenant',
    summary: 'Make a tenant and its first key',
    ...OPERATOR,
    body: TenantRequest,
    answer: NewTenant,
  },
  'POST /v1/keys': {
    id: 'createKey',
    summary: 'Make a key',
    ...ADMIN,
    body: KeyRequest,
    answer: NewKey,
    example: { name: 'shop', roles: ['caller'] },
  },
  'GET /v1/keys': {
    id: 'listKeys',
    summary: 'List keys',
    ...ADMIN,
    query: ListQuery,
    answer: pageSchema(ApiKey),
  },
  'DELETE /v1/keys/:id': { id: 'revokeKey', summary: 'Revoke a key', ...ADMIN, answer: ApiKey },
  'POST /v1/user-tokens': {
    id: 'createUserToken',
    summary: 'Make a token for one end user',
    ...DRIVES_RUNS,
    body: UserTokenRequest,
    answer: UserToken,
    example: { user: 'ana', agents: ['support'] },
  },
  'GET /v1/policy': {
    id: 'getPolicy',
    summary: "Read the tenant's policy",
    ...READS,
    answer: TenantPolicy,
  },
  'PUT /v1/policy': {
    id: 'savePolicy',
    summary: "Save the tenant's policy",
    ...ADMIN,
    body: PolicyRequest,
    answer: TenantPolicy,
    example: {
      rules: [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }],
    },
  },
  'GET /v1/pauses': {
    id: 'listPauses',
    summary: 'List pauses',
    ...READS,
    answer: pageSchema(Pause),
  },
  'POST /v1/pauses': {
    id: 'createPause',
    summary: 'Pause an agent, a tool or the tenant',
    ...PAUSES,
    body: PauseRequest,
    answer: Pause,
    example: { tool: 'refund', reason: 'The payment provider is down.' },
  },
  'DELETE /v1/pauses/:id': { id: 'liftPause', summary: 'Lift a pause', ...PAUSES, answer: Pause },
  'GET /v1/parked': {
    id: 'listParked',
    summary: 'List the records that cannot be read or decided',
    ...OPERATOR,
    query: ListQuery,
    answer: pageSchema(ParkedRecord),
  },
  'POST /v1/parked/:id/retry': {
    id: 'retryParked',
    summary: 'Try one again now',
    ...OPERATOR,
    answer: ParkedRecord,
  },
  'GET /v1/dead-letters': {
    id: 'listDeadLetters',
    summary: 'List the messages that were put aside',
    ...OPERATOR,
    query: ListQuery,
    answer: pageSchema(DeadLetter),
  },
  'GET /v1/dead-letters/:id': {
    id: 'getDeadLetter',
    summary: 'Read one whole',
    ...OPERATOR,
    answer: WholeDeadLetter,
  },
  'POST /v1/dead-letters/:id/replay': {
    id: 'replayDeadLetter',
    summary: 'Send one to its topic again',
    ...OPERATOR,
    answer: DeadLetter,
  },
  'DELETE /v1/dead-letters/:id': {
    id: 'deleteDeadLetter',
    summary: 'Delete one',
    ...OPERATOR,
    answer: DeadLetter,
  },
});
