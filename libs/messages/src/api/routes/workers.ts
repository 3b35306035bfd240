import { z } from 'zod';
import { BodyRound, RoundsRequest } from '../bodies.ts';
import { McpAcceptance, McpServer } from '../mcp.ts';
import { pageSchema } from '../paging.ts';
import {
  Claim,
  ClaimedCall,
  Heartbeat,
  LaterResult,
  Leases,
  ServedTool,
  Settle,
} from '../workers.ts';
import { OPERATOR, READS, READS_AGENTS, WORKS } from './roles.ts';
import { routesOf } from './route.ts';

export const WORKER_ROUTES = routesOf('tool-runner', {
  'POST /v1/tool-calls/claim': {
    id: 'claimToolCalls',
    summary: 'Take tool calls, each under a lease',
    ...WORKS,
    body: Claim,
    answer: z.object({ items: z.array(ClaimedCall) }),
  },
  'POST /v1/tool-calls/heartbeat': {
    id: 'renewLeases',
    summary: 'Renew leases',
    ...WORKS,
    body: Heartbeat,
    answer: Leases,
    isUnmetered: true,
  },
  'GET /v1/workers': {
    id: 'listWorkers',
    summary: 'List tools with their workers and queues',
    ...READS,
    answer: pageSchema(ServedTool),
  },
  'GET /v1/mcp-servers': {
    id: 'listMcpServers',
    summary: 'List MCP servers and their tools',
    ...READS_AGENTS,
    answer: pageSchema(McpServer),
  },
  'POST /v1/mcp-servers/:name/accept': {
    id: 'acceptMcpTool',
    summary: "Accept an MCP tool's new definition",
    ...OPERATOR,
    body: McpAcceptance,
    answer: McpServer,
  },
  'POST /v1/tool-calls/settle': {
    id: 'settleToolCalls',
    summary: 'Deliver the outcomes of tool calls',
    ...WORKS,
    body: Settle,
    answer: Leases,
    isUnmetered: true,
  },
  'POST /v1/tool-calls/:id/rounds': {
    id: 'readRounds',
    summary: "Read what an async workflow's body has been told, to replay it",
    ...WORKS,
    body: RoundsRequest,
    answer: z.object({ items: z.array(BodyRound) }),
    isUnmetered: true,
  },
  'POST /v1/tool-results': {
    id: 'finishCall',
    summary: 'Give the result of a call that finishes later, with its token in place of a key',
    roles: [],
    takesCallToken: true,
    body: LaterResult,
    answer: z.object({}),
  },
});
