import type { Role } from '../access.ts';
import type { Route } from './route.ts';

// Who may call a route, in the groups that recur.

export type Access = Pick<Route, 'roles' | 'servesHeldKeys' | 'servesUsers'>;

export const ofTenant = (...roles: Role[]): Access => ({ roles: ['admin', ...roles] });
export const ofAgents = (...roles: Role[]): Access => ({
  ...ofTenant(...roles),
  servesHeldKeys: true,
});

export const andUsers = (access: Access): Access => ({ ...access, servesUsers: true });

export const OPERATOR: Access = { roles: ['operator'] };
export const ADMIN = ofTenant();
export const READS = ofTenant('developer', 'approver', 'viewer');
export const AUDITS = ofTenant('viewer');
export const CURATES = ofTenant('developer');
export const PAUSES = ofTenant('developer', 'approver');
export const READS_AGENTS = ofAgents('developer', 'approver', 'viewer');
export const WRITES_AGENTS = ofAgents('developer');
export const READS_RUNS = ofAgents('developer', 'approver', 'viewer', 'caller');
export const DRIVES_RUNS = ofAgents('developer', 'caller');
export const WORKS = ofAgents('worker');
