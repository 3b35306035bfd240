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
import { addressSchema, isHttpsOrLoopback, VariableName } from './secret-free.ts';

const claim = z.string().min(1);

export const Issuer = closedObject({
  issuer: z.string().min(1).describe("Must equal the token's. The token must also have an `exp`."),
  audience: z.string().min(1).describe("Must equal the token's."),
  jwksUrl: addressSchema('https://login.example.com/jwks', 'Remove it from the address.')
    .refine(isHttpsOrLoopback, 'Whoever can change this answer can sign in as anyone. Use https.')
    .describe(
      'An HTTPS or loopback address. It is fetched again when a token names an unknown key.',
    ),
  signIn: closedObject({
    clientId: z
      .string()
      .min(1)
      .describe(
        'If it equals `audience`, the console uses the ID token, and if not, the access token.',
      ),
    clientSecretEnv: VariableName.optional().describe(
      "The gateway's variable with the secret. A public client has none.",
    ),
    label: z.string().min(1).optional().describe("The button's text. By default the issuer."),
    scopes: z
      .array(z.string().min(1))
      .default(['openid', 'email', 'profile'])
      .describe('They must bring the name and the groups into the token.'),
    parameters: z
      .record(z.string(), z.string())
      .default({})
      .describe('Added to the authorization request, such as `audience`.'),
  })
    .optional()
    .describe('With this, people can sign in to the console.'),
  tenant: Id.optional().describe('The tenant of all its tokens. By default `default`.'),
  tenantClaim: claim.optional().describe('In place of `tenant`: the claim that names one.'),
  nameClaim: claim
    .default('sub')
    .describe(
      "The claim with the person's name. With `email`, a token whose `email_verified` is there and not true is refused.",
    ),
  groupsClaim: claim
    .default('groups')
    .describe("A claim's name, or a path such as `realm_access.roles`."),
  roles: closedObject(Object.fromEntries(ROLES.map((role) => [role, Groups.optional()])))
    .optional()
    .describe('By role, the groups that get it.'),
  endUsers: closedObject({
    agents: UserAgents,
    contextClaims: z.array(claim).default([]).describe("These become their runs' context."),
  })
    .optional()
    .describe(
      "In place of `roles`: its tokens are end users', for these `agents`. The `contextClaims` become their runs' context.",
    ),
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
    .optional()
    .describe('The address.'),
  urlEnv: VariableName.optional().describe(
    'In place of `url`: the variable that holds a secret address.',
  ),
  secretEnv: VariableName.optional().describe(
    'The variable with the signing secret, which Slack does not need. To rotate it, give two with a space between, and both sign.',
  ),
  format: z
    .enum(['plain', 'slack'])
    .default('plain')
    .describe(
      "`plain`, or `slack` for an incoming webhook. That is all plain text, so a model's words can neither link nor mention.",
    ),
  events: z
    .array(NoticeType)
    .min(1)
    .default(NoticeType.options.filter((type) => type !== 'run.ended'))
    .describe('The types to send.'),
  tenants: z
    .array(NamePattern)
    .min(1)
    .default([DEFAULT_TENANT])
    .describe('Whose events are sent, as names or patterns.'),
  when: Expression.optional().describe(
    'A CEL condition over `event`. One that cannot be evaluated lets the event through.',
  ),
  includeArguments: z
    .boolean()
    .default(false)
    .describe("Whether an approval's arguments are sent. They are not masked."),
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
