import {
  closedObject,
  DEFAULT_TENANT,
  Expression,
  Groups,
  Id,
  NamePattern,
  NoticeType,
  ROLES,
  UserAgents,
} from '@belay/messages';
import { z } from 'zod';
import { addressSchema, VariableName } from './secret-free.ts';

const claim = z.string().min(1);

export const Issuer = closedObject({
  issuer: z.string().min(1),
  audience: z.string().min(1),
  jwksUrl: addressSchema('https://login.example.com/jwks', 'Remove it from the address.').refine(
    (url) => /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/])/.test(new URL(url).href),
    'Whoever can change this answer can sign in as anyone. Use https.',
  ),
  signIn: closedObject({
    clientId: z.string().min(1),
    clientSecretEnv: VariableName.optional(),
    label: z.string().min(1).optional(),
    scopes: z.array(z.string().min(1)).default(['openid', 'email', 'profile']),
    parameters: z.record(z.string(), z.string()).default({}),
  })
    .optional()
    .describe('With this, the console offers the issuer.'),
  tenant: Id.optional(),
  tenantClaim: claim.optional(),
  nameClaim: claim.default('sub'),
  groupsClaim: claim.default('groups'),
  roles: closedObject(
    Object.fromEntries(ROLES.map((role) => [role, Groups.optional()])),
  ).optional(),
  endUsers: closedObject({
    agents: UserAgents,
    contextClaims: z.array(claim).default([]).describe("These become their runs' context."),
  })
    .optional()
    .describe('In place of roles: its tokens are those of end users.'),
})
  .refine(({ tenant, tenantClaim }) => !tenant || !tenantClaim, {
    path: ['tenantClaim'],
    message: 'Give tenant or tenantClaim, not both.',
  })
  .refine(({ roles, endUsers }) => !roles !== !endUsers, {
    path: ['roles'],
    message: 'Give either roles, for staff, or endUsers.',
  })
  .refine(({ signIn, endUsers }) => !signIn || !endUsers, {
    path: ['signIn'],
    message: 'End users do not sign in to the console. Remove it.',
  });
export type Issuer = z.infer<typeof Issuer>;

export const Webhook = closedObject({
  url: addressSchema('https://example.com/hooks', 'Name a variable in urlEnv.')
    .refine(
      (url) => new URL(url).hostname !== 'hooks.slack.com',
      "Slack's address is a secret. Name a variable in urlEnv.",
    )
    .optional(),
  urlEnv: VariableName.optional(),
  secretEnv: VariableName.optional(),
  format: z.enum(['plain', 'slack']).default('plain'),
  events: z
    .array(NoticeType)
    .min(1)
    .default(NoticeType.options.filter((type) => type !== 'run.ended')),
  tenants: z.array(NamePattern).min(1).default([DEFAULT_TENANT]),
  when: Expression.optional(),
  includeArguments: z.boolean().default(false),
})
  .refine(({ url, urlEnv }) => !url !== !urlEnv, {
    path: ['url'],
    message: 'Give either url or urlEnv.',
  })
  .refine(({ format, secretEnv }) => secretEnv || format === 'slack', {
    path: ['secretEnv'],
    message: 'Name the variable that holds the signing secret.',
  });
export type Webhook = z.infer<typeof Webhook>;
