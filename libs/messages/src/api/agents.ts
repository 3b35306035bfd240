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
  name: ToolName.describe(
    'Up to 128 letters, digits and `_ . : / -`. A name that a provider refuses is mapped to one that it takes.',
  ),
  description: z.string().optional().describe('What the model is told of it.'),
  inputSchema: JsonObject.default({ type: 'object' }).describe('The JSON Schema of its arguments.'),
  schemaDigest: z
    .string()
    .max(128)
    .optional()
    .describe(
      "Stands for the schema when a worker's parser does more than `inputSchema` says. The SDK sets it.",
    ),
  idempotent: z
    .boolean()
    .default(false)
    .describe('Belay may run it again, under the same key, when its result is lost.'),
  readOnly: z
    .boolean()
    .optional()
    .describe('It changes nothing, so it may repeat, and its failure asks nobody.'),
  repeatable: z
    .boolean()
    .optional()
    .describe('It has an effect, and the same call twice in a run means it twice.'),
  leaseSeconds: z
    .number()
    .min(1)
    .max(YEAR_SECONDS)
    .default(30)
    .describe('How long a silent worker keeps a call.'),
  oncePer: Expression.optional().describe(
    'A CEL expression. The agent may call the tool once for each value, for ever.',
  ),
}).refine(({ readOnly, repeatable }) => !(readOnly && repeatable), {
  path: ['repeatable'],
  message: 'It is for a tool with an effect, and readOnly for one without. Remove one of them.',
});
export type ToolDefinition = z.infer<typeof ToolDefinition>;

export const Limit = closedObject({
  name: RuleName.optional().describe('Shown in place of the expressions.'),
  tool: NamePattern.describe('A name or a pattern. All tools that match share the count.'),
  sum: Expression.optional().describe(
    'A CEL expression over `args` and `run` that gives a number, summed to nine decimals. Without it, calls are counted.',
  ),
  per: Expression.optional().describe('A CEL expression. Each value is counted apart.'),
  ...periodFields,
  max: z.number().nonnegative().describe('The most that the count may reach.'),
  action: z
    .enum(['deny', 'require_approval'])
    .default('deny')
    .describe('What becomes of a call that would pass `max`: `deny` or `require_approval`.'),
  ...approvalFields,
});
export type Limit = z.infer<typeof Limit>;

/** @public OpenAPI takes its name from this export. */
export const ContextBlock = closedObject({
  name: Id.describe('The block ends the system prompt under this name.'),
  text: z.string().optional().describe('A fixed text.'),
  tool: ToolName.optional().describe(
    "In place of `text`: a worker's tool that computes it before each prompt.",
  ),
  leaseSeconds: z
    .number()
    .min(1)
    .max(YEAR_SECONDS)
    .optional()
    .describe('How long a silent worker keeps that call.'),
}).refine(({ text, tool }) => (text === undefined) !== (tool === undefined), {
  path: ['text'],
  message: 'Give either text or tool.',
});
export type ContextBlock = z.infer<typeof ContextBlock>;

/** Of either kind. It makes its own calls, and means each of them. */
export const isWorkflow = ({ steps, body }: { steps?: unknown; body?: unknown }): boolean =>
  Boolean(steps ?? body);

export const AgentDefinition = closedObject({
  name: Id.describe('Up to 128 letters, digits and `_ . : -`.'),
  description: z.string().optional().describe('What an agent that delegates to it is told.'),
  instructions: z.string().default('').describe('The system prompt.'),
  models: z
    .array(ModelName)
    .max(16)
    .default([])
    .describe(
      'Up to 16 models of `belay.yaml`, in the order in which they are tried. Only a workflow can do without.',
    ),
  routing: z
    .enum(['failover', 'primary_only', 'round_robin'])
    .default('failover')
    .describe('Where a turn starts in `models`: `failover`, `primary_only` or `round_robin`.'),
  stream: z
    .boolean()
    .default(true)
    .describe("Whether readers get the model's text as it is written."),
  ...reasoningFields,
  maxOutputTokens: z
    .int()
    .positive()
    .max(1_000_000)
    .default(4096)
    .describe('The limit of each model call.'),
  maxTurns: z
    .int()
    .positive()
    .max(10_000)
    .default(10)
    .describe(
      'Answered model calls, repairs included. No tool runs on the last turn, since no turn would read its result.',
    ),
  maxActiveSeconds: Seconds.default(300).describe(
    'Time in answered model calls and in tools. Failed attempts, queues and waits do not count.',
  ),
  waitForModelsSeconds: z
    .number()
    .nonnegative()
    .max(YEAR_SECONDS)
    .default(900)
    .describe('How long a run waits when all its models are down.'),
  tools: z
    .array(ToolDefinition)
    .max(512)
    .default([])
    .describe('Up to 512 tools that your workers serve.'),
  mcp: z
    .array(McpUse)
    .max(64)
    .optional()
    .describe(
      'MCP servers of `belay.yaml`, each as a name or as `{server, tools}`. Their tools are named `SERVER.TOOL`.',
    ),
  http: z
    .array(HttpUse)
    .max(64)
    .optional()
    .describe('Entries of `httpTools` in `belay.yaml`. Their tools are named `NAME.OPERATION_ID`.'),
  skills: z.array(Id).max(200).optional().describe('The names of skills in `belay.yaml`.'),
  memory: MemorySettings.optional().describe('Keeps facts beyond a thread.'),
  retrieval: RetrievalSettings.optional().describe('Searches collections of documents.'),
  policy: PolicyRules.default([]).describe('Up to 512 rules that deny a call or ask a person.'),
  limits: z.array(Limit).max(64).default([]).describe('Up to 64 caps on what tools give away.'),
  limitsRevision: z
    .int()
    .nonnegative()
    .optional()
    .describe(
      'Raise it to allow an edit of `limits` or `oncePer` that starts a count from nothing.',
    ),
  pii: PiiSwitch.optional().describe(
    'Keeps personal data from providers. `true` takes the defaults.',
  ),
  input: Contract.optional().describe(
    "The input's contract: a `schema`, and up to 64 `processors`.",
  ),
  toolResults: closedObject({
    maxCharacters: z.int().min(100).max(1_000_000).default(100_000),
  })
    .prefault({})
    .describe(
      '`maxCharacters` is how much of a result the model reads at once: 100,000 by default, and 1,000,000 at most.',
    ),
  output: closedObject({
    ...contractFields,
    repairAttempts: z.int().nonnegative().max(100).default(2),
  })
    .optional()
    .describe(
      "The output's contract: a `schema`, `processors` and `repairAttempts`, which is 2 by default.",
    ),
  budget: Cap.optional().describe('The cap of each run, as `usd`, `tokens` or both.'),
  thread: ThreadSettings.optional().describe('How its runs share a thread.'),
  show: Show.optional().describe('What an end user sees of its calls and its reasoning.'),
  state: StateDefinition.optional().describe('A JSON object that its tools read and change.'),
  contextBlocks: z
    .array(ContextBlock)
    .max(64)
    .optional()
    .describe('Up to 64 texts that end the system prompt.'),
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
