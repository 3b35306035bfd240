import { z } from 'zod';
import { Id, NamePattern } from '../names.ts';
import { closedObject } from '../parsing.ts';
import { Moment } from './periods.ts';
import type { Variables } from './reasoning.ts';

export const ROLES = ['admin', 'developer', 'approver', 'worker', 'viewer', 'caller'] as const;
export const Role = z.enum(ROLES, `Use one of: ${ROLES.join(', ')}.`);
export type Role = z.infer<typeof Role>;

export const Groups = z.array(z.string().min(1).max(256)).max(64);

/** Who did something. Two credentials with one name are one person. */
export const Actor = z.object({
  name: z.string(),
  via: z.enum(['key', 'oidc', 'operator', 'config', 'run', 'user']),
  keyId: z.string().optional(),
});
export type Actor = z.infer<typeof Actor>;

const patterns = z.array(NamePattern).min(1, 'Name at least one, or leave this out.').max(512);

const keyFields = {
  name: z.string().trim().min(1, 'Name the person or program that will hold it.').max(256),
  roles: z.array(Role).min(1, 'Give at least one role.'),
  groups: Groups.default([]),
  agents: patterns.optional(),
  tools: patterns.optional(),
  mcpServers: patterns.optional().describe('Those that it reaches at /v1/mcp/SERVER.'),
  expiresAt: Moment.optional(),
  requestsPerSecond: z
    .int()
    .positive()
    .optional()
    .describe("It can only lower the operator's quota."),
};

const requestId = z
  .string()
  .regex(/^[\w-]{32,128}$/, 'Give 32 to 128 random letters, digits, _ or -, such as a UUID.')
  .optional()
  .describe(
    'Random, and kept to yourself. The same request from the same credential gives the same key.',
  );

export const KeyRequest = closedObject({ ...keyFields, requestId })
  .refine(({ roles, agents, tools }) => !roles.includes('admin') || !(agents ?? tools), {
    path: ['roles'],
    message: 'An admin could make itself a wider key. Choose other roles, or hold it to nothing.',
  })
  .refine(({ roles, tools }) => !tools || roles.includes('worker'), {
    path: ['tools'],
    message: 'This holds a worker to its tools. Add the role worker, or remove it.',
  });
export type KeyRequest = z.infer<typeof KeyRequest>;

export const ApiKey = z.object({
  id: z.string(),
  ...keyFields,
  createdAt: z.string(),
  createdBy: Actor,
  revokedAt: z.string().nullable(),
  revokedBy: Actor.nullable(),
});
export type ApiKey = z.infer<typeof ApiKey>;

export const NewKey = ApiKey.extend({ key: z.string().describe('Shown this once.') });
export type NewKey = z.infer<typeof NewKey>;

export const Caller = z.object({
  tenant: z.string(),
  actor: Actor,
  roles: z.array(Role),
  groups: z.array(z.string()),
  agents: z.array(z.string()).optional(),
  tools: z.array(z.string()).optional(),
  mcpServers: z.array(z.string()).optional(),
  requestsPerSecond: z.int().optional(),
});
export type Caller = z.infer<typeof Caller> & {
  /** What an end user's runs are given, and they never read. */
  ofUser?: {
    context?: Record<string, unknown>;
    variables?: Variables;
  };
};

/** The name of the end user who is calling, if one is. */
export const endUserOf = ({ actor }: { actor?: Actor }): string | undefined =>
  actor?.via === 'user' ? actor.name : undefined;

export const TenantRequest = closedObject({ id: Id });
export type TenantRequest = z.infer<typeof TenantRequest>;

export const NewTenant = z.object({ id: z.string(), key: z.string() });
export type NewTenant = z.infer<typeof NewTenant>;
