export { adminKeyFromEnvironment, localAdminKey } from './admin-key.ts';
export { type ClusterSettings, clusterSettings, Port, urlVariableOf } from './environment.ts';
export { type AgentFile, readAgentFiles } from './agent-files.ts';
export { Config, type ModelSettings, type RemoteModel } from './config.ts';
export type { Issuer, Webhook } from './integrations.ts';
export { PriceList } from './price-list.ts';
export type { ScriptedModel, Traffic } from './schema.ts';
export { type Vendor, VENDORS } from './vendors.ts';
export { ConfigError, refuseFile } from './yaml-file.ts';
