import { z } from 'zod';
import { Usd } from '../money.ts';
import { Id, ModelName, ToolName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';

const YEAR_SECONDS = 366 * 24 * 3600;
const seconds = z.number().positive().max(YEAR_SECONDS);

export const ToolDefinition = closedObject(
  {
    name: ToolName,
    description: z.string().optional(),
    inputSchema: JsonObject.default({ type: 'object' }),
    idempotent: z.boolean().default(false),
    leaseSeconds: z.number().min(1).max(YEAR_SECONDS).default(30),
  },
  ['oncePer'],
);
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export const PolicyRule = closedObject({
  tool: z
    .string()
    .regex(
      /^[A-Za-z0-9_.:/*?-]{1,128}$/,
      'Use a tool name, with * for any characters and ? for one.',
    ),
  when: z.string().min(1).max(4096).optional(),
  action: z.enum(['allow', 'deny', 'require_approval']),
  expiresInSeconds: seconds.default(1800),
});
export type PolicyRule = z.infer<typeof PolicyRule>;

export const Budget = closedObject({
  usd: Usd.optional(),
  tokens: z.int().nonnegative().optional(),
});
export type Budget = z.infer<typeof Budget>;

export const AgentDefinition = closedObject(
  {
    name: Id,
    instructions: z.string().default(''),
    models: z.array(ModelName).min(1, 'Name at least one model of belay.yaml.').max(16),
    strategy: z
      .literal('react', 'This version of Belay has one strategy. Use "react".')
      .default('react'),
    maxOutputTokens: z.int().positive().max(1_000_000).default(4096),
    maxTurns: z.int().positive().max(10_000).default(10),
    maxActiveSeconds: seconds.default(300),
    waitForModelsSeconds: z.number().nonnegative().max(YEAR_SECONDS).default(900),
    tools: z.array(ToolDefinition).max(512).default([]),
    policy: z.array(PolicyRule).max(512).default([]),
    output: closedObject({
      schema: JsonObject,
      repairAttempts: z.int().nonnegative().max(100).default(2),
    }).optional(),
    budget: Budget.optional(),
  },
  ['mcp', 'delegates', 'limits'],
);
export type AgentDefinition = z.infer<typeof AgentDefinition>;

export const AgentVersion = z.object({ name: z.string(), version: z.int() });
export type AgentVersion = z.infer<typeof AgentVersion>;

export const SavedAgent = AgentVersion.extend({ definition: AgentDefinition });
export type SavedAgent = z.infer<typeof SavedAgent>;
