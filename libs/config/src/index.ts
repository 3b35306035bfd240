export { adminKeyFromEnvironment, localAdminKey } from './admin-key.ts';
export {
  type ClusterSettings,
  clusterSettings,
  type KafkaSettings,
  kafkaSettingsOf,
  mongoUrlOf,
  urlVariableOf,
} from './environment.ts';
export { findAgentFiles, isModule, readAgentFiles } from './agent-files.ts';
export {
  apiOf,
  Config,
  hasStructuredOutput,
  type ModelSettings,
  type RemoteModel,
} from './config.ts';
export type { Issuer, Webhook } from './integrations.ts';
export type { KafkaSecurity } from './kafka-security.ts';
export { importFrom, importModule, loadModule } from './load-module.ts';
export { PriceList } from './price-list.ts';
export { type ProcessSettings, processSettings } from './process-settings.ts';
export type { ModuleModel, ScriptedModel, Traffic } from './schema.ts';
export { VENDORS } from './vendors.ts';
export { readYaml } from './yaml-file.ts';
export { ConfigError, InvalidFile, refuseFile } from './errors.ts';
export { WrittenConfig } from './written-config.ts';
export type { HttpApi } from './http-tools.ts';
export type { McpServerSettings } from './mcp-servers.ts';
export { signingSecretsIn } from './signing-secrets.ts';
export type { ServerSettings } from './tool-servers.ts';
export { destinationOf, secretVariablesOf, withReferences } from './mcp-variables.ts';
export { secretsIn, withoutSecrets, withSecrets } from './secret-free.ts';
export { readSkills, type Skill } from './skills.ts';
export type { Exporter } from './traces.ts';
export { addressFileOf, dataFileOf, type FolderRuntime, outliving } from './data-folder.ts';
export { peerLoader } from './peers.ts';
export { fetchOutside, proxyDispatcher, proxyEveryFetch } from './proxy.ts';
