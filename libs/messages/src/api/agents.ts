import { z } from 'zod';
import {
  Expression,
  Id,
  ModelName,
  NamePattern,
  Seconds,
  ToolName,
  YEAR_SECONDS,
} from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { Cap } from './cap.ts';
import { Contract, contractFields, PiiSwitch } from './contracts.ts';
import { MemorySettings, RetrievalSettings } from './knowledge.ts';
import { HttpUse } from './http-tools.ts';
import { McpUse } from './mcp.ts';
import { periodFields } from './periods.ts';
import { approvalFields, PolicyRules, RuleName } from './policy.ts';
import { reasoningFields } from './reasoning.ts';
import { allStepsOf } from './workflows.ts';
import { StateDefinition, ThreadSettings } from './threads.ts';
import { Show } from './users.ts';

export const ToolDefinition = closedObject({
  name: ToolName,
  description: z.string().optional(),
  inputSchema: JsonObject.default({ type: 'object' }),
  schemaDigest: z
    .string()
    .max(128)
    .optional()
    .describe(
      'In place of that of inputSchema, for a worker whose parser does more than that says.',
    ),
  idempotent: z.boolean().default(false),
  readOnly: z.boolean().optional().describe('It changes nothing.'),
  repeatable: z.boolean().optional().describe('The same call twice in a run means it twice.'),
  leaseSeconds: z.number().min(1).max(YEAR_SECONDS).default(30),
  oncePer: Expression.optional(),
}).refine(({ readOnly, repeatable }) => !(readOnly && repeatable), {
  path: ['repeatable'],
  message: 'It is for a tool with an effect, and readOnly for one without. Remove one of them.',
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export const Limit = closedObject({
  name: RuleName.optional(),
  tool: NamePattern,
  sum: Expression.optional(),
  per: Expression.optional(),
  ...periodFields,
  max: z.number().nonnegative(),
  action: z.enum(['deny', 'require_approval']).default('deny'),
  ...approvalFields,
});
export type Limit = z.infer<typeof Limit>;

/** @public OpenAPI takes its name from this export. */
export const ContextBlock = closedObject({
  name: Id,
  text: z.string().optional(),
  tool: ToolName.optional().describe('A worker computes it for each prompt.'),
  leaseSeconds: z.number().min(1).max(YEAR_SECONDS).optional(),
}).refine(({ text, tool }) => (text === undefined) !== (tool === undefined), {
  path: ['text'],
  message: 'Give either text or tool.',
});
export type ContextBlock = z.infer<typeof ContextBlock>;

/** Of either kind. It makes its own calls, and means each of them. */
export const isWorkflow = ({ steps, body }: { steps?: unknown; body?: unknown }): boolean =>
  Boolean(steps ?? body);

export const AgentDefinition = closedObject({
  name: Id,
  description: z.string().optional().describe('What an agent that delegates to it is told.'),
  instructions: z.string().default(''),
  models: z.array(ModelName).max(16).default([]).describe('Only a workflow can do without.'),
  routing: z.enum(['failover', 'primary_only', 'round_robin']).default('failover'),
  stream: z.boolean().default(true),
  ...reasoningFields,
  maxOutputTokens: z.int().positive().max(1_000_000).default(4096),
  maxTurns: z.int().positive().max(10_000).default(10),
  maxActiveSeconds: Seconds.default(300),
  waitForModelsSeconds: z.number().nonnegative().max(YEAR_SECONDS).default(900),
  tools: z.array(ToolDefinition).max(512).default([]),
  mcp: z
    .array(McpUse)
    .max(64)
    .optional()
    .describe('Servers of belay.yaml. Their tools are named SERVER.TOOL.'),
  http: z
    .array(HttpUse)
    .max(64)
    .optional()
    .describe('Entries of httpTools in belay.yaml. Their tools are named NAME.OPERATION_ID.'),
  skills: z.array(Id).max(200).optional().describe('Skills of belay.yaml.'),
  memory: MemorySettings.optional(),
  retrieval: RetrievalSettings.optional(),
  policy: PolicyRules.default([]),
  limits: z.array(Limit).max(64).default([]),
  limitsRevision: z
    .int()
    .nonnegative()
    .optional()
    .describe('Raise it to allow an edit of limits or oncePer that starts a count from nothing.'),
  pii: PiiSwitch.optional(),
  input: Contract.optional(),
  toolResults: closedObject({
    maxCharacters: z.int().min(100).max(1_000_000).default(100_000),
  }).prefault({}),
  output: closedObject({
    ...contractFields,
    repairAttempts: z.int().nonnegative().max(100).default(2),
  }).optional(),
  budget: Cap.optional(),
  thread: ThreadSettings.optional(),
  show: Show.optional(),
  state: StateDefinition.optional(),
  contextBlocks: z.array(ContextBlock).max(64).optional(),
}).refine((agent) => agent.models.length > 0 || isWorkflow(agent), {
  path: ['models'],
  message: 'Name at least one model of belay.yaml.',
});
export type AgentDefinition = z.infer<typeof AgentDefinition>;

/** The agents that it may start, each with the place that names it. */
export function childrenOf(agent: AgentDefinition): [path: string, name: string][] {
  return [
    ...(agent.delegates ?? []).map((name, i): [string, string] => [`delegates[${i}]`, name]),
    ...allStepsOf(agent).flatMap(([path, step]): [string, string][] =>
      step.agent ? [[`${path}.agent`, step.agent]] : [],
    ),
  ];
}

/** In an order in which they can be saved: each after those that it starts. */
export function childrenFirst<Item extends { definition: AgentDefinition }>(items: Item[]): Item[] {
  const seen = new Set<Item>();
  const ordered: Item[] = [];
  const byName = new Map(items.map((item) => [item.definition.name, item]));
  function add(item: Item | undefined): void {
    if (!item || seen.has(item)) return;
    seen.add(item);
    for (const [, name] of childrenOf(item.definition)) add(byName.get(name));
    ordered.push(item);
  }
  items.forEach(add);
  return ordered;
}
