export { ActorOf, CallerOf, Tenant } from './decorators.ts';
export { AccessGuard, credentialOf } from './guard.ts';
export { requireAgent, requireTools, seesAgent, userFor } from './holding.ts';
export { hashOf, keyRowOf, KEYS, OPERATOR_ROW, tenantRowOf, TENANTS } from './key-rows.ts';
export { USER_TOKEN_PREFIX, USER_TOKENS } from './key-rows.ts';
export type { KeyRow, OperatorRow, UserTokenRow } from './key-rows.ts';
export { pausesOver, recheckPauseAt, allowsModel } from './settings/effects.ts';
export { NO_SETTINGS, type Settings, type SettingsEvent } from './settings/journal.ts';
export { SETTINGS_JOURNAL, settingsKeyOf } from './settings/journal.ts';
export { SETTINGS_FRESH_MS, STALLED_MS, TenantSettings } from './settings/tenant-settings.ts';
export { allowedEntries, catalogKeyOf, catalogRows, MCP_CATALOGS } from './mcp-catalog.ts';
export {
  type Catalog,
  type CatalogEntry,
  serversFor,
  type Offer,
  statusOfEntry,
} from './mcp-catalog.ts';
export { AgentNames } from './agent-names.ts';
export { checkName, KnownNames, type Names } from './known-names.ts';
export { badCallToken, type CallToken, readCallToken, writeCallToken } from './call-tokens.ts';
