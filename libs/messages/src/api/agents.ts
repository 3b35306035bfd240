import { z } from 'zod';
import { Usd } from '../money.ts';
import { Id, ModelName, ToolName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { periodFields } from './periods.ts';

const YEAR_SECONDS = 366 * 24 * 3600;
const seconds = z.number().positive().max(YEAR_SECONDS);
const expression = z.string().min(1).max(4096);
const toolPattern = z
  .string()
  .regex(
    /^[A-Za-z0-9_.:/*?-]{1,128}$/,
    'Use a tool name, with * for any characters and ? for one.',
  );

export const ToolDefinition = closedObject({
  name: ToolName,
  description: z.string().optional(),
  inputSchema: JsonObject.default({ type: 'object' }),
  idempotent: z.boolean().default(false),
  leaseSeconds: z.number().min(1).max(YEAR_SECONDS).default(30),
  oncePer: expression.optional(),
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export const PolicyRule = closedObject({
  tool: toolPattern,
  when: expression.optional(),
  action: z.enum(['allow', 'deny', 'require_approval']),
  expiresInSeconds: seconds.default(1800),
});
export type PolicyRule = z.infer<typeof PolicyRule>;

export const Limit = closedObject({
  tool: toolPattern,
  sum: expression.optional(),
  per: expression.optional(),
  ...periodFields,
  max: z.number().nonnegative(),
  action: z.enum(['deny', 'require_approval']).default('deny'),
  expiresInSeconds: seconds.default(1800),
});
export type Limit = z.infer<typeof Limit>;

export const Cap = closedObject({
  usd: Usd.optional(),
  tokens: z.int().nonnegative().optional(),
});

export const AgentDefinition = closedObject(
  {
    name: Id,
    instructions: z.string().default(''),
    models: z.array(ModelName).min(1, 'Name at least one model of belay.yaml.').max(16),
    routing: z.enum(['failover', 'primary_only', 'round_robin']).default('failover'),
    stream: z.boolean().default(true),
    strategy: z
      .literal('react', 'This version of Belay has one strategy. Use "react".')
      .default('react'),
    maxOutputTokens: z.int().positive().max(1_000_000).default(4096),
    maxTurns: z.int().positive().max(10_000).default(10),
    maxActiveSeconds: seconds.default(300),
    waitForModelsSeconds: z.number().nonnegative().max(YEAR_SECONDS).default(900),
    tools: z.array(ToolDefinition).max(512).default([]),
    policy: z.array(PolicyRule).max(512).default([]),
    limits: z.array(Limit).max(64).default([]),
    output: closedObject({
      schema: JsonObject,
      repairAttempts: z.int().nonnegative().max(100).default(2),
    }).optional(),
    budget: Cap.optional(),
  },
  ['mcp', 'delegates'],
);
export type AgentDefinition = z.infer<typeof AgentDefinition>;

export const AgentVersion = z.object({ name: z.string(), version: z.int() });
export type AgentVersion = z.infer<typeof AgentVersion>;

export const SavedAgent = AgentVersion.extend({ definition: AgentDefinition });
export type SavedAgent = z.infer<typeof SavedAgent>;

export const AgentQuery = closedObject({ version: z.coerce.number().int().positive().optional() });
export type AgentQuery = z.infer<typeof AgentQuery>;
