import {
  apiOf,
  type Config,
  ConfigError,
  type ModelSettings,
  type RemoteModel,
} from '@belay/config';
import { LRUCache } from 'lru-cache';
import { Credentials } from './credentials.ts';
import { loadProvider } from './module/load-provider.ts';
import { type Provider, ProviderFailure } from './provider.ts';
import { RemoteProvider } from './remote-provider.ts';
import { scriptedProvider } from './scripted.ts';
import type { WireMaker } from './wire.ts';

/** An SDK is loaded only when a model needs it. */
const LOADERS = {
  messages: async () => (await import('./messages/anthropic-messages.ts')).anthropicMessages,
  responses: async () => (await import('./responses/responses.ts')).responses,
  chat: async () => (await import('./chat/chat-completions.ts')).chatCompletions,
};
const loaded: Partial<Record<keyof typeof LOADERS, Promise<WireMaker>>> = {};

function wireOf(model: RemoteModel): Promise<WireMaker> {
  const api = apiOf(model);
  return (loaded[api] ??= LOADERS[api]());
}

/** The provider of each model that `belay.yaml` declares or allows. */
export abstract class Providers {
  abstract of(name: string, model: ModelSettings): Promise<Provider>;

  /** What the file lists must have its key now. A reference that it does not list fails its run. */
  static async connect(config: Config, environment: NodeJS.ProcessEnv): Promise<Providers> {
    async function connect(place: string, model: ModelSettings): Promise<Provider> {
      if (model.provider === 'scripted') return scriptedProvider(model);
      if (model.provider === 'module') return loadProvider(place, model, environment);
      return new RemoteProvider(
        model,
        new Credentials(place, model, environment, config.agentFiles.folder),
        await wireOf(model),
      );
    }

    const declared = new Map<string, Provider>();
    for (const [name, model] of config.models)
      declared.set(name, await connect(`models.${name}`, model));
    for (const [name, endpoint] of config.providers)
      await connect(`providers.${name}`, { ...endpoint, model: '' });

    const referenced = new LRUCache<string, Promise<Provider>, { model: ModelSettings }>({
      max: 500,
      memoMethod: (name, _stale, { context: { model } }) =>
        connect(`providers.${name.split('/')[0]}`, model).catch((error: unknown) => {
          if (!(error instanceof ConfigError)) throw error;
          return { complete: () => Promise.reject(new ProviderFailure('rejected', error.message)) };
        }),
    });
    return {
      of: async (name, model) =>
        declared.get(name) ?? referenced.memo(name, { context: { model } }),
    };
  }
}
