import { AgentDefinition } from '../agents.ts';
import { CountedLimit, LimitsQuery } from '../limit-counts.ts';
import { ListQuery, pageSchema } from '../paging.ts';
import { DryRun, DryRunRequest } from '../policy.ts';
import {
  AgentDiff,
  AgentQuery,
  AgentVersion,
  DiffQuery,
  ListedAgent,
  ListedVersion,
  Rollback,
  Rollout,
  SaveAgentQuery,
  SavedAgent,
  VersionsQuery,
} from '../versions.ts';
import { READS_AGENTS, WRITES_AGENTS } from './roles.ts';
import { routesOf } from './route.ts';

export const AGENT_ROUTES = routesOf('orchestrator', {
  'GET /v1/agents': {
    id: 'listAgents',
    summary: 'List agents',
    ...READS_AGENTS,
    query: ListQuery,
    answer: pageSchema(ListedAgent),
  },
  'PUT /v1/agents/:name': {
    id: 'saveAgent',
    summary: 'Save an agent',
    ...WRITES_AGENTS,
    query: SaveAgentQuery,
    body: AgentDefinition,
    answer: AgentVersion,
    example: { name: 'support', instructions: 'Answer briefly.', models: ['auto'] },
  },
  'GET /v1/agents/:name': {
    id: 'getAgent',
    summary: 'Read an agent',
    ...READS_AGENTS,
    query: AgentQuery,
    answer: SavedAgent,
  },
  'GET /v1/agents/:name/versions': {
    id: 'listAgentVersions',
    summary: "List an agent's versions",
    ...READS_AGENTS,
    query: VersionsQuery,
    answer: pageSchema(ListedVersion),
  },
  'GET /v1/agents/:name/diff': {
    id: 'diffAgent',
    summary: 'Compare two versions',
    ...READS_AGENTS,
    query: DiffQuery,
    answer: AgentDiff,
  },
  'GET /v1/agents/:name/limits': {
    id: 'listAgentLimits',
    summary: "List the live version's limits, with their counters",
    ...READS_AGENTS,
    query: LimitsQuery,
    answer: pageSchema(CountedLimit),
  },
  'GET /v1/agents/:name/rollout': {
    id: 'getRollout',
    summary: 'Read which versions new runs take',
    ...READS_AGENTS,
    answer: Rollout,
  },
  'PUT /v1/agents/:name/rollout': {
    id: 'saveRollout',
    summary: 'Choose which versions new runs take',
    ...WRITES_AGENTS,
    body: Rollout,
    answer: Rollout,
  },
  'POST /v1/agents/:name/rollback': {
    id: 'rollBackAgent',
    summary: 'Go back to an earlier version',
    ...WRITES_AGENTS,
    body: Rollback.optional(),
    answer: Rollout,
  },
  'POST /v1/policy/dry-run': {
    id: 'dryRunPolicy',
    summary: 'Judge a tool call without making it',
    ...READS_AGENTS,
    body: DryRunRequest,
    answer: DryRun,
  },
});
