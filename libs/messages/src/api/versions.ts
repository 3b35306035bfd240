import { z } from 'zod';
import { closedObject } from '../parsing.ts';
import { Actor } from './access.ts';
import { AgentDefinition } from './agents.ts';
import { HeldVersion } from './held.ts';
import { pageFields } from './paging.ts';

const version = z.int().positive();
const versionInQuery = z.coerce.number().int().positive();
const PERCENT_HINT = 'Give the percentage of new runs, from 0 to 100.';

export const AgentVersion = z.object({
  name: z.string(),
  version,
  liveVersion: version.optional().describe('Present when new runs take another version.'),
  held: HeldVersion.optional().describe('After a save with `from`, for the runs of that program.'),
});
export type AgentVersion = z.infer<typeof AgentVersion>;

export const SavedAgent = z.object({ name: z.string(), version, definition: AgentDefinition });
export type SavedAgent = z.infer<typeof SavedAgent>;

export const AgentQuery = closedObject({ version: versionInQuery.optional() });
export type AgentQuery = z.infer<typeof AgentQuery>;

export const SaveAgentQuery = closedObject({
  percent: z.coerce.number(PERCENT_HINT).min(0, PERCENT_HINT).max(100, PERCENT_HINT).optional(),
  from: z
    .enum(['serve', 'run'])
    .optional()
    .describe('For a program. Neither overrides another program, and `run` makes no change live.'),
}).refine(({ percent, from }) => percent === undefined || !from, {
  path: ['from'],
  message: 'A candidate is for all programs. Remove this, or percent.',
});
export type SaveAgentQuery = z.infer<typeof SaveAgentQuery>;

export const VersionsQuery = closedObject({ ...pageFields, after: versionInQuery.optional() });
export type VersionsQuery = z.infer<typeof VersionsQuery>;

export const ListedVersion = z.object({
  version,
  savedAt: z.string(),
  savedBy: Actor,
  percent: z.number().describe('Its share of new runs.'),
  isDraft: z.literal(true).optional().describe('A program has run it, and it was never live.'),
});
export type ListedVersion = z.infer<typeof ListedVersion>;

export const Rollout = closedObject({
  version,
  candidate: closedObject({
    version,
    percent: z.number().min(0, PERCENT_HINT).max(100, PERCENT_HINT),
  }).optional(),
});
export type Rollout = z.infer<typeof Rollout>;

export const ListedAgent = z.object({
  name: z.string(),
  rollout: Rollout,
  latestVersion: version,
  savedAt: z.string().describe('Of the latest version.'),
  models: z.array(z.string()).describe('Of the live version.'),
  tools: z.array(z.string()).describe('Of the live version.'),
});
export type ListedAgent = z.infer<typeof ListedAgent>;

export const Rollback = closedObject({ version: version.optional() });
export type Rollback = z.infer<typeof Rollback>;

export const DiffQuery = closedObject({
  from: versionInQuery.optional(),
  to: versionInQuery.optional(),
});
export type DiffQuery = z.infer<typeof DiffQuery>;

export const AgentDiff = z.object({
  from: version,
  to: version,
  changes: z.array(
    z.object({ path: z.string(), from: z.unknown().optional(), to: z.unknown().optional() }),
  ),
});
export type AgentDiff = z.infer<typeof AgentDiff>;
