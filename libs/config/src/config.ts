import { dirname, resolve } from 'node:path';
import { type ModelApi, parseWith, suggest } from '@belay/messages';
import { ConfigError } from './errors.ts';
import type { HttpApi } from './http-tools.ts';
import type { Issuer, Webhook } from './integrations.ts';
import type { McpServerSettings } from './mcp-servers.ts';
import { secretVariablesOf } from './mcp-variables.ts';
import {
  ConfigFile,
  type Endpoint,
  type ModuleModel,
  ProviderEntry,
  type ScriptedModel,
} from './schema.ts';
import { secretsIn } from './secret-free.ts';
import { type SkillSource, sourceOf } from './skills.ts';
import type { ServerSettings } from './tool-servers.ts';
import { needsAddress, VENDOR_NAMES, VENDORS } from './vendors.ts';
import { readYaml } from './yaml-file.ts';

export type RemoteModel = Endpoint & { model: string };
export type ModelSettings = RemoteModel | ModuleModel | ScriptedModel;

export function apiOf({ api, provider, baseUrl }: RemoteModel): ModelApi {
  // Azure's older addresses, which name one deployment, have no Responses.
  const isOldAzure = provider === 'azure' && baseUrl?.includes('/deployments/');
  return api ?? (isOldAzure ? 'chat' : VENDORS[provider].api);
}

export const hasStructuredOutput = ({ structuredOutput, provider }: RemoteModel): boolean =>
  structuredOutput ?? VENDORS[provider].structuredOutput;

interface Options {
  /** On a laptop the operator is the agent's author, so a reference needs no entry. */
  allowsEveryVendor?: boolean;
  /** A test's script plays every model, declared or not, and nothing leaves the process. */
  isForTest?: boolean;
  /** Files are checked and nothing runs, so `auto` needs no key. */
  isForCheck?: boolean;
  /** There is no file, so nobody has asked for a script. */
  isMadeUp?: boolean;
  /** What the file's paths are relative to. */
  folder?: string;
}

/** The model that the environment has a key or a reference for. */
const AUTO = 'auto';
const MODEL_OF_KEY = {
  ANTHROPIC_API_KEY: 'anthropic/claude-sonnet-4-6',
  OPENAI_API_KEY: 'openai/gpt-6-luna',
};
const SCRIPTED = 'scripted';
const TEST_PRICE = { inputPerMillion: '3', outputPerMillion: '15' };

const scripted = (fields: object = {}): ModelSettings =>
  ConfigFile.parse({ models: { one: { provider: 'scripted', ...fields } } }).models
    .one as ModelSettings;

const NO_KEY =
  'The model "auto" needs ANTHROPIC_API_KEY, OPENAI_API_KEY or BELAY_MODEL. Set one, or declare a model "scripted" in belay.yaml.';
const NO_SCRIPT_IN_PRODUCTION =
  'The model "auto" would be a script, and NODE_ENV is production. Set BELAY_MODEL to a real model.';

/** What the environment says that `auto` stands for. */
function modelOfEnvironment(): string | undefined {
  const [, ofKey] = Object.entries(MODEL_OF_KEY).find(([name]) => process.env[name]?.trim()) ?? [];
  return process.env.BELAY_MODEL?.trim() || ofKey;
}

function withKeySource<Entry extends Endpoint>(entry: Entry, folder: string): Entry {
  if (entry.auth) return entry;
  if (entry.apiKeyFile) return { ...entry, apiKeyFile: resolve(folder, entry.apiKeyFile) };
  const { baseUrl: usualAddress, keyVariable } = VENDORS[entry.provider];
  // The vendor's key goes to another address only when the operator says so.
  const isElsewhere = entry.baseUrl !== undefined && usualAddress !== undefined;
  return { ...entry, apiKeyEnv: entry.apiKeyEnv ?? (isElsewhere ? undefined : keyVariable) };
}

function located(model: ModelSettings, folder: string): ModelSettings {
  if (model.provider === 'module') return { ...model, module: resolve(folder, model.module) };
  return model.provider === 'scripted' ? model : withKeySource(model, folder);
}

/** The operator's `belay.yaml`. It names secrets and holds none. */
export class Config {
  readonly models = new Map<string, ModelSettings>();
  /** The entries under `providers`, each of which allows the references `NAME/MODEL`. */
  readonly providers = new Map<string, Endpoint>();
  readonly agentFiles: { patterns: string[]; folder: string };
  /** The files of the operator's own, by name. */
  readonly strategies: Map<string, string>;
  /** A server's command runs in `folder`. */
  readonly mcpServers: Map<string, McpServerSettings & { folder: string }>;
  readonly httpTools: Map<string, HttpApi>;
  readonly skills: { sources: SkillSource[]; folder: string };
  /** It takes any name on trust, since the real belay.yaml is not at hand. */
  readonly isStandIn: boolean;
  readonly knowledge: ConfigFile['knowledge'] & { folder: string };
  readonly oidc: Issuer[];
  readonly webhooks: Map<string, Webhook>;
  readonly consoleUrl: string | undefined;
  readonly traces: ConfigFile['traces'] & { folder: string };
  readonly unclaimedAfterSeconds: number;
  readonly outside: ConfigFile['outside'];
  readonly allowedOrigins: string[];
  readonly quotas: ConfigFile['quotas'];
  /** The model that `auto` was chosen to stand for, unless the file declares it. */
  readonly autoName: string | undefined;
  private readonly whyNoAuto: string =
    'belay.yaml has no model "auto". Declare it, or set BELAY_MODEL for every service.';
  private readonly unlisted = new Map<string, Endpoint>();
  private readonly standIn: ModelSettings | undefined;

  private constructor(
    file: ConfigFile,
    { allowsEveryVendor, isForTest, isForCheck, isMadeUp, folder = '.' }: Options,
  ) {
    for (const [name, model] of Object.entries(file.models)) {
      this.models.set(name, located(model, folder));
    }
    for (const [name, entry] of Object.entries(file.providers)) {
      this.providers.set(name, withKeySource(entry, folder));
    }
    for (const provider of VENDOR_NAMES) {
      if (needsAddress(provider)) continue;
      this.unlisted.set(provider, withKeySource(ProviderEntry.parse({ provider }), folder));
    }
    this.strategies = new Map(
      Object.entries(file.strategies).map(([name, path]) => [name, resolve(folder, path)]),
    );
    this.mcpServers = new Map(
      Object.entries(file.mcpServers).map(([name, server]) => [name, { ...server, folder }]),
    );
    this.httpTools = new Map(
      Object.entries(file.httpTools).map(([name, api]) => [
        name,
        { ...api, url: api.url ?? api.baseUrl ?? '', folder },
      ]),
    );
    this.skills = { sources: file.skills.map(sourceOf), folder };
    this.knowledge = { ...(isForTest ? { mergeAbove: 1 } : file.knowledge), folder };
    this.isStandIn = Boolean(isForTest);
    this.agentFiles = { patterns: file.agents, folder };
    // A cluster's services do not all see a key, so only BELAY_MODEL makes them agree.
    if ((allowsEveryVendor || process.env.BELAY_MODEL?.trim()) && !this.models.has(AUTO)) {
      const hasScript = isForCheck || (!isMadeUp && this.models.has(SCRIPTED));
      this.autoName = modelOfEnvironment() ?? (hasScript ? SCRIPTED : undefined);
      if (this.autoName) this.models.set(AUTO, this.autoModel(this.autoName));
      else this.whyNoAuto = NO_KEY;
    }
    if (
      this.models.get(AUTO)?.provider === 'scripted' &&
      process.env.NODE_ENV === 'production' &&
      !isForCheck
    ) {
      this.models.delete(AUTO);
      this.whyNoAuto = NO_SCRIPT_IN_PRODUCTION;
    }
    if (!allowsEveryVendor) this.unlisted.clear();
    this.standIn = isForTest ? scripted({ price: TEST_PRICE }) : undefined;
    this.oidc = isForTest ? [] : file.oidc;
    this.webhooks = new Map(isForTest ? [] : Object.entries(file.webhooks));
    this.consoleUrl = file.consoleUrl;
    this.traces = { ...file.traces, ...(isForTest && { exporters: [] }), folder };
    this.unclaimedAfterSeconds = file.unclaimedAfterSeconds;
    this.outside = file.outside;
    this.allowedOrigins = file.allowedOrigins;
    this.quotas = file.quotas;
  }

  /** Without a file there is one model, `scripted`, which repeats what it is told. */
  static load(file: string | object | undefined, options: Options = {}): Config {
    if (typeof file === 'object') return Config.of(file, options);
    if (!file)
      return Config.of(
        { models: { scripted: { provider: 'scripted' } } },
        { ...options, isMadeUp: true },
      );
    return new Config(readYaml(file, ConfigFile), { ...options, folder: dirname(resolve(file)) });
  }

  static of(data: unknown, options: Options = {}): Config {
    return new Config(parseWith(ConfigFile, data), options);
  }

  /** For a start that must save no agent. */
  withoutAgentFiles(): Config {
    const agentFiles = { ...this.agentFiles, patterns: [] };
    return Object.assign(Object.create(Config.prototype) as Config, this, { agentFiles });
  }

  /** By the name of its entry, or by a reference such as `ollama/llama3.1`. */
  model(name: string): ModelSettings | undefined {
    const declared = this.models.get(name);
    if (declared) return declared;
    const [, provider = '', model] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
    const endpoint = this.providers.get(provider) ?? this.unlisted.get(provider);
    return endpoint && model ? { ...endpoint, model } : this.standIn;
  }

  /** Where any model will do, the strategies of the real belay.yaml are not known either. */
  hasStrategy(name: string): boolean {
    return this.strategies.has(name) || this.isStandIn;
  }

  /** Those that an agent's `mcp` or `http` may name. No name is in both. */
  serversOf(kind: 'mcp' | 'http'): Map<string, ServerSettings> {
    return kind === 'mcp' ? this.mcpServers : this.httpTools;
  }

  describeMissing(name: string): string {
    if (name === AUTO) return this.whyNoAuto;
    const [provider = '', model] = name.split('/');
    if (model && Object.hasOwn(VENDORS, provider)) {
      return `"${name}" needs its provider allowed. Add ${provider} under providers in belay.yaml.`;
    }
    const prefixes = model ? [...this.providers.keys(), ...this.unlisted.keys()] : [];
    const known = [...this.models.keys(), ...prefixes.map((prefix) => `${prefix}/${model}`)];
    return `belay.yaml has no model "${name}". ${suggest(name, known)}`;
  }

  webhookVariables(): string[] {
    return [...this.webhooks.values()].flatMap(({ urlEnv, secretEnv }) =>
      [urlEnv, secretEnv].filter((name) => name !== undefined),
    );
  }

  exporterVariables(): string[] {
    return this.traces.exporters.flatMap((exporter) => {
      if (exporter.type === 'langfuse') return [exporter.publicKeyEnv, exporter.secretKeyEnv];
      return exporter.type === 'otlp' ? secretsIn(exporter.headers) : [];
    });
  }

  signInVariables(): string[] {
    return this.oidc.flatMap(({ signIn }) => signIn?.clientSecretEnv ?? []);
  }

  /** Of MCP servers, HTTP tools and skills. */
  toolVariables(): string[] {
    return [
      ...[...this.mcpServers.values(), ...this.httpTools.values()].flatMap(secretVariablesOf),
      ...this.skills.sources.flatMap(({ env }) => secretsIn(env)),
    ];
  }

  private autoModel(name: string): ModelSettings {
    const model = this.model(name) ?? (name === SCRIPTED ? scripted() : undefined);
    // At its own effort, the default model may think past an agent's default output limit.
    if (model?.provider === 'openai' && name === MODEL_OF_KEY.OPENAI_API_KEY)
      return { reasoningEffort: 'low', ...model };
    if (model) return model;
    throw new ConfigError(`BELAY_MODEL: ${this.describeMissing(name)}`);
  }

  /** The environment variables that hold providers' secrets. */
  keyVariables(): string[] {
    return [...this.models.values(), ...this.providers.values()].flatMap((entry) => {
      if (entry.provider === 'scripted') return [];
      if (entry.provider === 'module') return entry.apiKeyEnv ?? [];
      const headers = Object.values(entry.headers).filter((value) => typeof value !== 'string');
      return [...headers.map(({ env }) => env), ...(entry.apiKeyEnv ? [entry.apiKeyEnv] : [])];
    });
  }
}
