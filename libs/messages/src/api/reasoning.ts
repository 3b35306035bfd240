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
  criteria: z.string().optional().describe('What the critic judges by.'),
  maxRetries: z.int().min(0).max(100).default(2).describe('How often the model may answer again.'),
});

export const PlanSettings = closedObject({
  models,
  maxSteps: z.int().min(1).max(100).default(5).describe('The most steps in a plan.'),
  maxReplans: z
    .int()
    .min(0)
    .max(100)
    .default(2)
    .describe('How often the rest may be planned anew.'),
});

export const CodeSettings = closedObject({
  timeoutSeconds: z
    .number()
    .min(0.1)
    .max(60)
    .default(5)
    .describe('For each execution, replay included, up to 60. Waiting for a call does not count.'),
  memoryMb: z.int().min(16).max(512).default(64).describe('From 16 to 512.'),
  maxCalls: z
    .int()
    .min(1)
    .max(1000)
    .default(100)
    .describe('The calls of one piece of code, up to 1,000.'),
});

export const CompactionSettings = closedObject({
  mode: z
    .enum(['summarize', 'drop', 'off'])
    .default('summarize')
    .describe(
      '`summarize` replaces the oldest turns by a summary, `drop` leaves them out, and `off` lets the run fail.',
    ),
  afterTokens: z
    .int()
    .min(100)
    .optional()
    .describe(
      'Past this size the conversation is cut to half of it. Four bytes count as a token. Without it, only an overflow compacts.',
    ),
  summaryTokens: z
    .int()
    .positive()
    .max(100_000)
    .optional()
    .describe("The longest summary. By default the agent's `maxOutputTokens`, and at least 1,024."),
  models,
});

export const TeamSettings = closedObject({
  maxDepth: z
    .int()
    .min(1)
    .max(8)
    .default(3)
    .describe('Levels below this run, up to 8. A child can only lower it.'),
  maxChildren: z
    .int()
    .min(1)
    .max(10_000)
    .optional()
    .describe(
      'Children of this run in all. By default 100, and for a workflow 10,000, which is the most.',
    ),
});

const WaitSettings = closedObject({
  ask: z.boolean().default(false).describe('Gives the model `belay_ask_user`.'),
  sleep: z.boolean().default(false).describe('Gives the model `belay_sleep`.'),
  events: z
    .array(Id)
    .max(64)
    .default([])
    .describe('The names that the model may wait for, with `belay_wait_for_event`.'),
  maxSeconds: Seconds.default(7 * 24 * 3600).describe(
    'The longest wait. The model then reads `wait_expired`.',
  ),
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
  strategyOptions: JsonObject.optional().describe('Passed to a strategy that `belay.yaml` loads.'),
  critique: CritiqueSettings.optional().describe('The settings of the strategy `reflexion`.'),
  plan: PlanSettings.optional().describe('The settings of the strategy `plan-execute`.'),
  code: CodeSettings.optional().describe('The settings of the strategy `code-act`.'),
  compaction: CompactionSettings.optional().describe('How a long conversation is shortened.'),
  variables: variablesOf(Scalar.nullable())
    .optional()
    .describe(
      'Those that the instructions name, each with its default, or with `null` if a run must give it.',
    ),
  waits: WaitSettings.optional().describe(
    'Lets the model ask its user, sleep or wait for an event.',
  ),
  delegates: z.array(Id).max(64).optional().describe('Up to 64 agents that it may call as tools.'),
  team: TeamSettings.optional().describe('Bounds on its children.'),
  steps: WorkflowSteps.optional().describe('With these it is a workflow of steps.'),
  onFailure: WorkflowSteps.optional().describe(
    'The steps that run once after a failure that nothing catches.',
  ),
  body: WorkflowBody.optional().describe('With this it is an async workflow. The SDK writes it.'),
};

type StrategyName = OwnStrategy | (string & {});
