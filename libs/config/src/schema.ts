import { closedObject, JsonObject, ModelName, Price, ToolName } from '@belay/messages';
import { z } from 'zod';

const BaseUrl = z
  .url({
    protocol: /^https?$/,
    error: 'Give an http or https address, such as http://127.0.0.1:8080/v1.',
    abort: true,
  })
  .refine((url) => {
    const { username, password } = new URL(url);
    return !username && !password;
  }, 'This file holds no secrets. Name a variable in apiKeyEnv.');

const remoteFields = {
  model: z.string().min(1),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'Give the name of an environment variable, not the key itself.')
    .optional(),
  // Node's fetch gives up after five silent minutes.
  timeoutSeconds: z.number().positive().max(300).default(120),
  price: Price.optional(),
};

const HostedModel = closedObject({
  provider: z.enum(['openai', 'anthropic']),
  baseUrl: BaseUrl.optional(),
  ...remoteFields,
});

const CompatibleModel = closedObject({
  provider: z.literal('openai-compatible'),
  baseUrl: BaseUrl,
  ...remoteFields,
});

const ScriptLine = closedObject({
  when: z.string().optional(),
  text: z.string().default(''),
  calls: z.array(closedObject({ tool: ToolName, arguments: JsonObject.default({}) })).default([]),
});

const ScriptedModel = closedObject({
  provider: z.literal('scripted'),
  model: z.string().min(1).optional(),
  script: z.array(ScriptLine).default([]),
  price: Price.default({ inputPerMillion: '0', outputPerMillion: '0' }),
});

const ModelSettings = z.discriminatedUnion(
  'provider',
  [HostedModel, CompatibleModel, ScriptedModel],
  'Set provider to openai, openai-compatible, anthropic or scripted.',
);

export const ConfigFile = closedObject(
  {
    models: z.record(ModelName, ModelSettings).default({}),
    agents: z.array(z.string().min(1)).default([]),
  },
  ['mcpServers'],
);

export type ModelSettings = z.infer<typeof ModelSettings>;
export type ScriptedModel = z.infer<typeof ScriptedModel>;
export type RemoteModel = Exclude<ModelSettings, ScriptedModel>;
