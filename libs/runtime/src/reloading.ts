import { rmSync } from 'node:fs';
import { addressFileOf, type Config, ConfigError, readAgentFiles, refuseFile } from '@belay/config';
import { checkAgent } from './check-agent.ts';
import { embeddedConfig, type EmbeddedOptions, startOnFolder } from './platforms.ts';
import type { Runtime } from './runtime.ts';

/** All are checked before any is saved, so that a broken edit changes nothing. */
async function checkAgentFiles(config: Config): Promise<void> {
  const faults = [];
  for (const { file, definition } of readAgentFiles(config)) {
    const errors = await checkAgent(definition, config);
    if (errors.length > 0) faults.push(refuseFile(file, errors).message);
  }
  if (faults.length > 0) throw new ConfigError(faults.join('\n'));
}

/** The embedded runtime, which takes up edits on the same port. Make one call at a time. */
export class ReloadingRuntime {
  private constructor(
    readonly url: string,
    private readonly options: EmbeddedOptions,
    private config: Config,
    private runtime: Runtime | undefined,
  ) {}

  static async start(options: EmbeddedOptions): Promise<ReloadingRuntime> {
    const config = embeddedConfig(options.configFile);
    const runtime = await startOnFolder(config, options);
    const port = Number(new URL(runtime.url).port);
    return new ReloadingRuntime(runtime.url, { ...options, port }, config, runtime);
  }

  /** False once the old config has failed to start again, too. */
  get isServing(): boolean {
    return this.runtime !== undefined;
  }

  async reloadAgents(): Promise<void> {
    await checkAgentFiles(this.config);
    await this.runtime?.saveAgentFiles(this.config);
  }

  /** Restarts the services. If they refuse the new config, they go on with the old one. */
  async reloadConfig(file: string | undefined): Promise<void> {
    const config = embeddedConfig(file);
    await checkAgentFiles(config);
    await this.runtime?.stop();
    this.runtime = undefined;
    try {
      this.runtime = await startOnFolder(config.withoutAgentFiles(), this.options);
    } catch (error) {
      this.runtime = await startOnFolder(this.config.withoutAgentFiles(), this.options);
      throw error;
    }
    this.config = config;
    await this.runtime.saveAgentFiles(config);
  }

  async stop(): Promise<void> {
    rmSync(addressFileOf(this.options.dataFolder), { force: true });
    await this.runtime?.stop();
  }
}
