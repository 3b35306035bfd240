export { adminKeyFromEnvironment, localAdminKey } from './admin-key.ts';
export { type ClusterSettings, clusterSettings, Port, urlVariableOf } from './environment.ts';
export { type AgentFile, readAgentFiles } from './agent-files.ts';
export { Config } from './config.ts';
export type { ModelSettings, RemoteModel, ScriptedModel } from './schema.ts';
export { ConfigError, refuseFile } from './yaml-file.ts';
