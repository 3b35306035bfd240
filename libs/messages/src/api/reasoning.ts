import { z } from 'zod';
import { Id, ModelName, Seconds } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { WorkflowBody } from './bodies.ts';
import { Word, WorkflowSteps } from './workflows.ts';

// The keys of an agent that say how it reasons, waits and works with others.

export const OWN_STRATEGIES = [
  'react',
  'predict',
  'reflexion',
  'plan-execute',
  'code-act',
] as const;
export type OwnStrategy = (typeof OWN_STRATEGIES)[number];

const models = z.array(ModelName).min(1).max(16).optional().describe("Default: the agent's.");

export const CritiqueSettings = closedObject({
  models,
  criteria: z.string().optional(),
  maxRetries: z.int().min(0).max(100).default(2),
});

export const PlanSettings = closedObject({
  models,
  maxSteps: z.int().min(1).max(100).default(5),
  maxReplans: z.int().min(0).max(100).default(2),
});

export const CodeSettings = closedObject({
  timeoutSeconds: z.number().min(0.1).max(60).default(5),
  memoryMb: z.int().min(16).max(512).default(64),
  maxCalls: z.int().min(1).max(1000).default(100),
});

export const CompactionSettings = closedObject({
  mode: z.enum(['summarize', 'drop', 'off']).default('summarize'),
  afterTokens: z.int().min(100).optional().describe('Without it, only an overflow compacts.'),
  summaryTokens: z
    .int()
    .positive()
    .max(100_000)
    .optional()
    .describe("Default: the agent's maxOutputTokens, and at least 1,024."),
  models,
});

export const TeamSettings = closedObject({
  maxDepth: z.int().min(1).max(8).default(3),
  maxChildren: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe('Default: 100, and 10,000 for a workflow.'),
});

const WaitSettings = closedObject({
  ask: z.boolean().default(false),
  sleep: z.boolean().default(false),
  events: z.array(Id).max(64).default([]),
  maxSeconds: Seconds.default(7 * 24 * 3600),
});

const Scalar = z.union(
  [z.string().max(100_000), z.number(), z.boolean()],
  'Give a string of up to 100,000 characters, a number, true or false.',
);

const variablesOf = <Value extends z.ZodType>(value: Value) =>
  z.record(Word, value).refine((all) => Object.keys(all).length <= 64, 'Give at most 64.');

export const Variables = variablesOf(Scalar);
export type Variables = z.infer<typeof Variables>;

export const reasoningFields = {
  strategy: (Id as z.ZodType<StrategyName, StrategyName>)
    .default('react')
    .describe(`One of ${OWN_STRATEGIES.join(', ')}, or one that belay.yaml loads.`),
  strategyOptions: JsonObject.optional().describe('For a strategy that belay.yaml loads.'),
  critique: CritiqueSettings.optional().describe('For reflexion.'),
  plan: PlanSettings.optional().describe('For plan-execute.'),
  code: CodeSettings.optional().describe('For code-act.'),
  compaction: CompactionSettings.optional(),
  variables: variablesOf(Scalar.nullable())
    .optional()
    .describe('Those that the instructions name, each with its default, or null if it has none.'),
  waits: WaitSettings.optional(),
  delegates: z.array(Id).max(64).optional(),
  team: TeamSettings.optional(),
  steps: WorkflowSteps.optional().describe('With these it is a workflow.'),
  onFailure: WorkflowSteps.optional(),
  body: WorkflowBody.optional().describe('With this it is an async workflow. The SDK writes it.'),
};

type StrategyName = OwnStrategy | (string & {});
