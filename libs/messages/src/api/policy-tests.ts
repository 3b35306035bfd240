import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { AgentDefinition } from './agents.ts';
import { Moment } from './periods.ts';
import { PolicyRules } from './policy.ts';

export const MAX_LISTED_CHANGES = 1000;

export const PolicyTestRequest = closedObject({
  agent: Id.optional(),
  from: Moment.optional(),
  to: Moment.optional(),
  maxRuns: z.int().min(1).max(20_000).default(5000).describe('The newest are taken.'),
  agentRules: PolicyRules.optional().describe("A draft, in place of the agent's."),
  limits: AgentDefinition.shape.limits.unwrap().optional().describe("A draft of the agent's."),
  tenantRules: PolicyRules.optional().describe("A draft, in place of the tenant's."),
}).refine(({ agent, agentRules, limits }) => agent || !(agentRules ?? limits), {
  path: ['agent'],
  message: 'Name the agent that the draft is for.',
});
export type PolicyTestRequest = z.infer<typeof PolicyTestRequest>;

const Action = z.enum(['allow', 'confirm', 'require_approval', 'deny']);
const change = { tool: z.string(), was: Action, would: Action };

export const PolicyTest = z.object({
  runs: z.int(),
  calls: z.int(),
  isPartial: z.boolean().describe('There are older runs than maxRuns allowed for.'),
  totals: z.array(z.object({ ...change, calls: z.int() })),
  changes: z
    .array(
      z.object({
        at: z.string(),
        runId: z.string(),
        ...change,
        arguments: JsonObject,
        rules: z.array(z.string()).describe('Those that would decide.'),
        fault: z.string().optional().describe('Why a rule could not be evaluated, which denies.'),
      }),
    )
    .describe(`The newest ${MAX_LISTED_CHANGES}.`),
});
export type PolicyTest = z.infer<typeof PolicyTest>;
