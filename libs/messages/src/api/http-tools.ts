import { z } from 'zod';
import { NamePattern } from '../names.ts';
import { closedObject } from '../parsing.ts';
import { McpServerName } from './mcp.ts';

export const HttpUse = z.union(
  [McpServerName, closedObject({ server: McpServerName, tools: z.array(NamePattern).min(1) })],
  'Give the name of an entry of httpTools in belay.yaml, or {server, tools}.',
);

/** Those that say which call a request is, and for whom. */
export const CALL_HEADERS = {
  idempotencyKey: 'idempotency-key',
  user: 'belay-user',
  context: 'belay-context',
  token: 'belay-call-token',
} as const;

/**
 * A Standard Webhooks signature covers the id, the time and the body. So a request's id is the
 * SHA-256 of this text, and the signature then covers these too.
 */
export function boundTextOf(method: string, url: URL, headers: Headers): string {
  const values = Object.values(CALL_HEADERS).map((name) => headers.get(name) ?? '');
  return [method.toUpperCase(), url.pathname + url.search, ...values].join('\n');
}
