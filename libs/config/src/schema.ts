import {
  closedObject,
  FileKind,
  Id,
  isJsonObject,
  JsonObject,
  McpServerName,
  ModelName,
  NamePattern,
  OWN_STRATEGIES,
  Price,
  ToolName,
} from '@belay/messages';
import { z } from 'zod';
import { HttpToolSettings } from './http-tools.ts';
import { Issuer, Webhook } from './integrations.ts';
import { KnowledgeSettings } from './knowledge.ts';
import { McpServerSettings } from './mcp-servers.ts';
import { addressSchema, Headers, VariableName } from './secret-free.ts';
import { SkillSource } from './skills.ts';
import { refuserOf } from './tool-servers.ts';
import { TraceSettings } from './traces.ts';
import { needsAddress, VENDOR_NAMES, VENDORS } from './vendors.ts';

const PROVIDER_HINT = `Set provider to ${VENDOR_NAMES.join(', ')}, module or scripted.`;
/** The hold is worked out from these, or the reply could not be read without them. */
const OWN_FIELDS = new Set(
  'model messages input system instructions tools stream stream_options n best_of n_predict max_tokens max_completion_tokens max_output_tokens previous_response_id conversation'.split(
    ' ',
  ),
);

const CLOUD_KEYS = { auth: ['azure'], region: ['bedrock', 'vertex'], project: ['vertex'] };

const BaseUrl = addressSchema('http://127.0.0.1:8080/v1', 'Name a variable in apiKeyEnv.');

const seconds = z.number().positive().max(86_400);

const accepts = z.array(FileKind).optional().describe('The files that it takes.');

const trafficFields = {
  breaker: closedObject({
    failures: z.int().positive().default(3),
    cooldownSeconds: seconds.default(30),
    noCreditCooldownSeconds: seconds.default(300),
  })
    .prefault({})
    .describe(
      'It opens after so many `failures` in a row (3), for `cooldownSeconds` (30). Exhausted credit opens it at once, for `noCreditCooldownSeconds` (300).',
    ),
  maxConcurrent: z.int().positive().optional().describe('The most open calls, across replicas.'),
  requestsPerMinute: z
    .number()
    .min(1)
    .optional()
    .describe('The most calls a minute, across replicas.'),
  tokensPerMinute: z
    .number()
    .min(1)
    .optional()
    .describe(
      'The most tokens a minute. A call counts one for every four bytes of its prompt, plus `maxOutputTokens`.',
    ),
  timeoutSeconds: seconds.default(600).describe('The deadline of a whole attempt.'),
  firstTokenSeconds: seconds.default(120).describe('The deadline of the first token.'),
  idleSeconds: seconds
    .default(60)
    .describe('The longest silence after that, unless a reasoning block is open.'),
};

const Endpoint = closedObject({
  provider: z.enum(VENDOR_NAMES, PROVIDER_HINT).describe('Who serves it.'),
  api: z
    .enum(['responses', 'chat'])
    .optional()
    .describe('`responses` or `chat`, for a server that has both.'),
  baseUrl: BaseUrl.optional().describe(
    "The server's address, in place of the provider's usual one.",
  ),
  apiKeyEnv: VariableName.optional().describe(
    "The variable that holds the key, in place of the provider's usual one.",
  ),
  apiKeyFile: z
    .string()
    .min(1)
    .optional()
    .describe(
      'A file with the key. It is read again each second and after a 401, so a key rotates without a restart.',
    ),
  auth: z.literal('entra').optional().describe('For Azure: Entra tokens in place of a key.'),
  region: z
    .string()
    .regex(/^[a-z][a-z\d-]*$/, 'Give a region, such as eu-west-1 or europe-west1.')
    .optional()
    .describe('For Bedrock and Vertex.'),
  project: z.string().min(1).optional().describe('For Vertex.'),
  headers: Headers.default({}).describe('Each value is text, or `{env: VARIABLE}` for a secret.'),
  temperature: z
    .number()
    .min(0)
    .max(2)
    .optional()
    .describe("From 0 to 2. Anthropic's API takes none."),
  reasoningEffort: z
    .enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])
    .optional()
    .describe(
      '`none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. Anthropic takes the last five.',
    ),
  extraBody: JsonObject.default({}).describe(
    'Merged into each request. Fields that the hold depends on, such as `max_tokens` and `n`, are refused.',
  ),
  overflowPhrases: z
    .array(z.string().trim().min(4))
    .default([])
    .describe('Words by which this server says that a prompt is too long.'),
  structuredOutput: z
    .boolean()
    .optional()
    .describe('Whether the model takes a schema for its answer. By default its provider decides.'),
  promptCaching: z
    .boolean()
    .default(true)
    .describe(
      "Marks the prompt for Anthropic's cache when the agent has tools, since only then may a later turn read it.",
    ),
  stream: z
    .boolean()
    .default(true)
    .describe('Set `false` for a server that cannot stream. Only `timeoutSeconds` then applies.'),
  accepts,
  price: Price.optional().describe('Replaces the list price.'),
  ...trafficFields,
});
export type Endpoint = z.infer<typeof Endpoint>;

function checkEndpoint(endpoint: Endpoint, context: z.RefinementCtx): void {
  const refuse = refuserOf(context, endpoint);
  if (!endpoint.baseUrl && needsAddress(endpoint.provider)) {
    refuse('Required for this provider. Add it.', 'baseUrl');
  }
  if (endpoint.apiKeyEnv && endpoint.apiKeyFile) {
    refuse('Give apiKeyEnv or apiKeyFile, not both.', 'apiKeyFile');
  }
  for (const [key, providers] of Object.entries(CLOUD_KEYS)) {
    if (key in endpoint && !providers.includes(endpoint.provider))
      refuse(`Only ${providers.join(' and ')} can have this. Remove it.`, key);
  }
  if (endpoint.provider === 'vertex' || endpoint.auth) {
    for (const key of ['apiKeyEnv', 'apiKeyFile'].filter((one) => one in endpoint))
      refuse("The cloud's own credentials are used. Remove it.", key);
  }
  if (VENDORS[endpoint.provider].api === 'messages') {
    if (endpoint.api) refuse('Anthropic has one API. Remove it.', 'api');
    if (endpoint.temperature !== undefined)
      refuse("Anthropic's API refuses a temperature. Remove it.", 'temperature');
    if (endpoint.reasoningEffort === 'none' || endpoint.reasoningEffort === 'minimal') {
      refuse('Anthropic takes low, medium, high, xhigh or max.', 'reasoningEffort');
    }
  }
  for (const [name, value] of Object.entries(endpoint.headers)) {
    if (typeof value === 'string' && /authorization$|api-?key$/i.test(name)) {
      refuse('This file holds no secrets. Write {env: VARIABLE}.', 'headers', name);
    }
  }
  for (const field of Object.keys(endpoint.extraBody).filter((name) => OWN_FIELDS.has(name))) {
    refuse('Belay decides this field itself. Remove it.', 'extraBody', field);
  }
}

const RemoteEntry = closedObject({
  ...Endpoint.shape,
  model: z.string().min(1).describe("The provider's name for it."),
}).superRefine(checkEndpoint);

const ScriptLine = closedObject({
  when: z.string().optional(),
  text: z.string().default(''),
  calls: z.array(closedObject({ tool: ToolName, arguments: JsonObject.default({}) })).default([]),
});

const ScriptedModel = closedObject({
  provider: z.literal('scripted'),
  model: z.string().min(1).optional(),
  script: z
    .array(ScriptLine)
    .default([])
    .describe('The lines that the provider `scripted` answers with.'),
  accepts,
  price: Price.optional(),
  ...trafficFields,
});
export type ScriptedModel = z.infer<typeof ScriptedModel>;

const ModuleModel = closedObject({
  provider: z.literal('module'),
  module: z.string().min(1).describe('For the provider `module`: a JavaScript or TypeScript file.'),
  model: z.string().min(1).optional(),
  options: JsonObject.default({}).describe('Passed to that module.'),
  apiKeyEnv: VariableName.optional(),
  stream: z.boolean().default(true),
  accepts,
  price: Price.optional(),
  ...trafficFields,
});
export type ModuleModel = z.infer<typeof ModuleModel>;

/** What governs the calls to one model, whoever provides it. */
export type Traffic = Pick<ScriptedModel, keyof typeof trafficFields>;

export const ProviderEntry = Endpoint.superRefine(checkEndpoint);

/** An entry is its own provider unless it names one, so `anthropic:` alone will do. */
function withProviderNames(entries: unknown): unknown {
  if (!isJsonObject(entries)) return entries;
  const named = Object.entries(entries).map(([provider, entry]) => [
    provider,
    entry === null || isJsonObject(entry) ? { provider, ...entry } : entry,
  ]);
  return Object.fromEntries(named);
}

/** A heading whose entries are all commented out is null to YAML. */
function section<Schema extends z.ZodType>(
  schema: Schema,
  empty: z.output<Schema>,
): z.ZodType<z.output<Schema>> {
  return schema.nullish().transform((given) => given ?? empty);
}

const Quotas = closedObject({
  requestsPerSecond: z
    .int()
    .positive()
    .default(2000)
    .describe('The requests of one key, at each process.'),
  userRequestsPerSecond: z
    .number()
    .positive()
    .default(5)
    .describe('The requests of one end user, at each process.'),
  runningRuns: z.int().positive().default(10_000).describe('The running runs of one tenant.'),
});

const Origin = z
  .string()
  .refine(
    (text) => URL.canParse(text) && new URL(text).origin === text,
    'Give an origin such as https://shop.example.com, with no path and no slash at its end.',
  );

const Outside = closedObject({
  allow: z
    .array(NamePattern)
    .default([])
    .describe(
      'Fields and types of tools that an outside agent may send, though they pass caps or the gate.',
    ),
});

export const ConfigFile = closedObject({
  models: section(
    z.record(
      ModelName,
      z.discriminatedUnion('provider', [RemoteEntry, ModuleModel, ScriptedModel], PROVIDER_HINT),
    ),
    {},
  ).describe('The models that agents may name.'),
  providers: section(
    z.preprocess(
      withProviderNames,
      z.record(
        z.string().regex(/^[A-Za-z0-9][\w.-]*$/, 'Use letters, digits and _ . -.'),
        ProviderEntry,
        'Give a map, such as {anthropic: {}}.',
      ),
    ),
    {},
  ).describe(
    "Providers whose models an agent may name as `PROVIDER/MODEL`. An entry takes a model's keys but `model`.",
  ),
  strategies: section(
    z.record(
      Id.refine(
        (name) => !(OWN_STRATEGIES as readonly string[]).includes(name),
        'Belay has a strategy of this name. Choose another.',
      ),
      z.string('Give the path of a module.').min(1),
    ),
    {},
  ).describe("Your own strategies, as a module's path by name."),
  mcpServers: section(z.record(McpServerName, McpServerSettings), {}).describe(
    'MCP servers, by name.',
  ),
  httpTools: section(z.record(McpServerName, HttpToolSettings), {}).describe(
    'HTTP APIs whose operations become tools, by name.',
  ),
  knowledge: section(KnowledgeSettings, KnowledgeSettings.parse({})).describe(
    'How documents and memories are searched.',
  ),
  skills: section(z.array(SkillSource), []).describe(
    'Folders of skills, each as a path or as an object.',
  ),
  agents: section(z.array(z.string().min(1)), []).describe(
    'Files of agents, or patterns. They are saved for the tenant `default` at each start.',
  ),
  oidc: section(z.array(Issuer), []).describe('Issuers whose tokens Belay accepts.'),
  allowedOrigins: section(z.array(Origin), []).describe(
    'The origins of pages that may call Belay from a browser.',
  ),
  webhooks: section(z.record(Id, Webhook), {}).describe('Where events are sent, by name.'),
  consoleUrl: addressSchema('https://belay.example.com', 'Remove it from the address.')
    .optional()
    .describe('Where people reach the gateway. Webhooks link to it.'),
  traces: section(TraceSettings, TraceSettings.parse({})).describe(
    'What spans hold, and where they are exported.',
  ),
  unclaimedAfterSeconds: seconds
    .default(60)
    .describe('How long a call waits for a worker before the webhook `tool.unclaimed` is sent.'),
  outside: section(Outside, Outside.parse({})).describe(
    '`allow` lists the fields and types of tools that an outside agent may send, although they pass caps or the gate.',
  ),
  quotas: section(Quotas, Quotas.parse({})).describe('Bounds on request rates and running runs.'),
}).superRefine(({ mcpServers, httpTools }, context) => {
  const message = 'An MCP server has this name too. Rename one.';
  for (const name of Object.keys(httpTools).filter((one) => Object.hasOwn(mcpServers, one)))
    context.addIssue({ code: 'custom', path: ['httpTools', name], message });
});
export type ConfigFile = z.infer<typeof ConfigFile>;
