import { z } from 'zod';
import { Expression, Id, NamePattern, Seconds, ToolName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { Actor, Groups } from './access.ts';
import { Labels, User } from './runs.ts';

const groups = Groups.min(1, 'Name at least one group.');

/** Who must agree, for a rule or a limit whose action is `require_approval`. */
export const approvalFields = {
  expiresInSeconds: Seconds.default(1800).describe(
    'How long a call waits for its decision. With several requirements, the earliest expiry holds.',
  ),
  approvers: groups
    .optional()
    .describe(
      'Groups, of which a voter must be in one. Being an admin is not enough. Without it, any approver may decide.',
    ),
  quorum: z
    .int()
    .min(1)
    .max(16)
    .optional()
    .describe(
      'How many people must agree, from 1 to 16. Credentials with one name are one person.',
    ),
  excludeStarter: z
    .boolean()
    .optional()
    .describe(
      "Neither the name that started the run nor the run's `user` may approve. They may reject.",
    ),
  escalate: closedObject({ afterSeconds: Seconds, to: groups })
    .optional()
    .describe('After `afterSeconds`, the groups in `to` may decide too.'),
};
export const ApprovalTerms = z.object(approvalFields);
export type ApprovalTerms = z.infer<typeof ApprovalTerms>;

export const RuleName = z.string().min(1).max(256);

export const PolicyRule = closedObject({
  name: RuleName.optional().describe(
    'Shown to approvers, the model and the audit trail in place of the condition.',
  ),
  tool: NamePattern.describe(
    'A name, in which `*` matches any characters and `?` matches one. Letter case counts.',
  ),
  when: Expression.optional().describe(
    'A CEL condition over `args` and `run`, which has `id`, `agent`, `user`, `labels` and `context`.',
  ),
  action: z
    .enum(['allow', 'deny', 'require_approval', 'confirm'])
    .describe(
      "`allow`, `deny`, `require_approval`, which asks staff, or `confirm`, which asks the run's user.",
    ),
  ...approvalFields,
});
export type PolicyRule = z.infer<typeof PolicyRule>;

export const PolicyRules = z.array(PolicyRule).max(512);

export const Force = z
  .boolean()
  .optional()
  .describe('Takes a name that looks like a slip for a known agent or tool.');

export const TenantPolicy = closedObject({
  rules: PolicyRules.default([]),
  models: z.array(NamePattern).max(512).optional().describe('Without it, every model is allowed.'),
});
export type TenantPolicy = z.infer<typeof TenantPolicy>;

export const PolicyRequest = closedObject({
  ...TenantPolicy.shape,
  replaces: TenantPolicy.optional().describe(
    'The policy as it was read. If it has changed since, the answer is 409.',
  ),
  force: Force,
});
export type PolicyRequest = z.infer<typeof PolicyRequest>;

const pauseFields = {
  tenant: z.literal(true, 'Give true. The admin key names a tenant in Belay-Tenant.').optional(),
  agent: NamePattern.optional(),
  tool: NamePattern.optional(),
  reason: z.string().max(1024).optional(),
};

export const PauseRequest = closedObject({ ...pauseFields, force: Force }).refine(
  ({ tenant, agent, tool }) => (tenant ?? false) !== Boolean(agent ?? tool),
  {
    path: ['tenant'],
    message: 'Name an agent, a tool or both, or else give "tenant": true to pause everything.',
  },
);
export type PauseRequest = z.infer<typeof PauseRequest>;

export const Pause = z.object({ id: z.string(), ...pauseFields, by: Actor, at: z.string() });
export type Pause = z.infer<typeof Pause>;

export const DryRunRequest = closedObject({
  agent: Id,
  agentVersion: z.int().positive().optional(),
  tool: ToolName,
  arguments: JsonObject.default({}),
  user: User.optional(),
  labels: Labels.default({}),
  context: JsonObject.default({}),
  agentRules: PolicyRules.optional().describe("A draft, in place of the agent's."),
  tenantRules: PolicyRules.optional().describe("A draft, in place of the tenant's."),
});
export type DryRunRequest = z.infer<typeof DryRunRequest>;

export const RuleTrial = z.object({
  source: z.enum(['tenant', 'agent']),
  index: z.int(),
  rule: z.string(),
  action: PolicyRule.shape.action,
  result: z.enum(['matched', 'other_tool', 'condition_false', 'error', 'not_reached']),
  detail: z.string().optional(),
});
export type RuleTrial = z.infer<typeof RuleTrial>;

export const DryRun = z.object({
  action: z.enum(['allow', 'deny', 'require_approval', 'confirm', 'invalid']),
  rules: z.array(z.string()).describe('Those that decide.'),
  reason: z.string(),
  trials: z.array(RuleTrial),
  limits: z.array(z.string()).describe('Those that would count the call. No counter is read.'),
  pauses: z.array(Pause).describe('Those that would hold it.'),
});
export type DryRun = z.infer<typeof DryRun>;
