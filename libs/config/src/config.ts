import { dirname, resolve } from 'node:path';
import { ConfigFile, type ModelSettings } from './schema.ts';
import { readYaml } from './yaml-file.ts';

const USUAL_KEY_VARIABLES = { openai: 'OPENAI_API_KEY', anthropic: 'ANTHROPIC_API_KEY' };

/** The operator's `belay.yaml`. It names secrets and holds none. */
export class Config {
  constructor(
    readonly models: ReadonlyMap<string, ModelSettings>,
    readonly agentFiles: { patterns: string[]; folder: string } = { patterns: [], folder: '.' },
  ) {}

  /** Without a file there is one model, `scripted`, which repeats what it is told. */
  static load(file: string | undefined): Config {
    const { models, agents } = file
      ? readYaml(file, ConfigFile)
      : ConfigFile.parse({ models: { scripted: { provider: 'scripted' } } });
    for (const model of Object.values(models)) {
      if (model.provider === 'openai' || model.provider === 'anthropic') {
        // The vendor's key goes to another address only when the operator says so.
        if (!model.baseUrl) model.apiKeyEnv ??= USUAL_KEY_VARIABLES[model.provider];
      }
    }
    const folder = file ? dirname(resolve(file)) : '.';
    return new Config(new Map(Object.entries(models)), { patterns: agents, folder });
  }

  /** The environment variables that hold provider keys. */
  keyVariables(): string[] {
    return [...this.models.values()].flatMap((model) =>
      model.provider === 'scripted' ? [] : (model.apiKeyEnv ?? []),
    );
  }
}
