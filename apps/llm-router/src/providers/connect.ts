import { type Config, ConfigError, type ModelSettings, type RemoteModel } from '@belay/config';
import { classify } from './failures.ts';
import type { Provider } from './provider.ts';
import { scriptedProvider } from './scripted.ts';

function keyOf(
  name: string,
  { apiKeyEnv }: RemoteModel,
  environment: NodeJS.ProcessEnv,
): string | undefined {
  if (!apiKeyEnv) return undefined;
  const key = environment[apiKeyEnv]?.trim();
  if (key && /^[!-~]+$/.test(key)) return key;
  const fault = key ? 'holds characters that no key has' : 'is not set';
  // What does not look like a variable's name may be a key, pasted in its place.
  const variable = /^[A-Z_][A-Z\d_]*$/.test(apiKeyEnv) ? apiKeyEnv : 'that variable';
  throw new ConfigError(
    `models.${name}.apiKeyEnv: the variable that it names ${fault}. Set ${variable} to the key.`,
  );
}

async function connect(
  name: string,
  model: ModelSettings,
  environment: NodeJS.ProcessEnv,
): Promise<Provider> {
  if (model.provider === 'scripted') return scriptedProvider(model);
  const apiKey = keyOf(name, model, environment);
  // An SDK is loaded only when a model needs it.
  const complete =
    model.provider === 'anthropic'
      ? (await import('./anthropic-messages.ts')).anthropicMessages(model, apiKey)
      : (await import('./chat-completions.ts')).chatCompletions(model, apiKey);
  return {
    name: model.provider,
    timeoutMs: model.timeoutSeconds * 1000,
    complete: (prompt, signal) =>
      complete(prompt, signal).catch((error) => Promise.reject(classify(error, apiKey))),
  };
}

/** The one place where provider keys are read. */
export async function connectProviders(
  config: Config,
  environment: NodeJS.ProcessEnv,
): Promise<Map<string, Provider>> {
  const providers = new Map<string, Provider>();
  for (const [name, model] of config.models)
    providers.set(name, await connect(name, model, environment));
  return providers;
}
