import { z } from 'zod';
import { NamePattern, ToolName } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';

/** It has no dot, so `SERVER.TOOL` names one tool. */
export const McpServerName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,31}$/, 'Use up to 32 letters, digits, _ and -.');

export const McpUse = z.union(
  [McpServerName, closedObject({ server: McpServerName, tools: z.array(NamePattern).min(1) })],
  'Give the name of a server in belay.yaml, or {server, tools}.',
);
export type McpUse = z.infer<typeof McpUse>;

export const McpDefinition = z.object({
  digest: z.string(),
  description: z.string().optional(),
  inputSchema: JsonObject,
  outputSchema: JsonObject.optional(),
  annotations: JsonObject.optional(),
});
export type McpDefinition = z.infer<typeof McpDefinition>;

export const McpTool = z.object({
  name: ToolName.describe('As agents and rules name it.'),
  status: z.enum(['active', 'changed', 'new', 'missing', 'unusable']),
  problem: z.string().optional().describe('Why it is unusable.'),
  pinned: McpDefinition.optional(),
  offered: McpDefinition.optional().describe('What the server says now, if that differs.'),
});
export type McpTool = z.infer<typeof McpTool>;

export const McpServer = z.object({
  name: z.string(),
  isHttp: z.boolean().optional().describe('It is an entry of httpTools, and no MCP server.'),
  status: z.enum(['up', 'down', 'connecting']),
  error: z.string().optional().describe('For the operator only.'),
  tools: z.array(McpTool),
});
export type McpServer = z.infer<typeof McpServer>;

export const McpAcceptance = closedObject({
  tool: ToolName,
  digest: z.string().max(128).describe('Of the offered definition that was read.'),
});
export type McpAcceptance = z.infer<typeof McpAcceptance>;

export const McpMessage = z.looseObject({
  jsonrpc: z.literal('2.0', 'Send a JSON-RPC message of MCP.'),
});

export const McpQuery = closedObject({
  wait: z.coerce.number().min(0).max(300).default(50).describe('Clients give up after 60 s.'),
});
export type McpQuery = z.infer<typeof McpQuery>;

/** Keys in a call's `_meta`, which a program sets and no model writes. */
export const MCP_META = {
  idempotencyKey: 'belay/idempotencyKey',
  user: 'belay/user',
  context: 'belay/context',
  threadId: 'belay/threadId',
  runId: 'belay/runId',
  costUsd: 'belay/costUsd',
} as const;
