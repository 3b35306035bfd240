import { rmSync, writeFileSync } from 'node:fs';
import { connectKafka, EmbeddedBus } from '@belay/bus';
import { addressFileOf, type ClusterSettings, Config } from '@belay/config';
import type { ProcessSettings } from '@belay/config';
import type { Clock } from '@belay/durable';
import { type ServiceName, SERVICES } from '@belay/messages';
import { SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { cancelAbandoned } from './left-runs.ts';
import { type Runtime, startRuntime } from './runtime.ts';
import { connectMongo, openDataFile } from './stores.ts';

// The two ways to run. They differ in their store and their bus.

export interface EmbeddedOptions extends ProcessSettings {
  dataFolder: string;
  /** Or its data. */
  configFile: string | object | undefined;
  port: number;
  adminKey: string;
  /** Default: true. */
  savesAgentFiles?: boolean;
  clock?: Clock;
}

interface ClusterOptions extends ClusterSettings {
  adminKey: string | undefined;
  clock?: Clock;
}

export type EmbeddedRuntime = Runtime & { bus: EmbeddedBus };

export const embeddedConfig = (file: EmbeddedOptions['configFile']): Config =>
  Config.load(file, { allowsEveryVendor: true });

export async function startEmbedded(options: EmbeddedOptions): Promise<EmbeddedRuntime> {
  const config = embeddedConfig(options.configFile);
  const runtime = await startOnFolder(
    options.savesAgentFiles === false ? config.withoutAgentFiles() : config,
    options,
  );
  return {
    ...runtime,
    stop() {
      rmSync(addressFileOf(options.dataFolder), { force: true });
      return runtime.stop();
    },
  };
}

/** It writes the folder's address file, and leaves removing that to its caller. */
export async function startOnFolder(
  config: Config,
  { dataFolder, clock, ...settings }: Omit<EmbeddedOptions, 'configFile'>,
): Promise<EmbeddedRuntime> {
  const log = createLog('belay', process.env.BELAY_LOG_LEVEL || 'warn');
  const file = openDataFile(dataFolder);
  const platform = {
    store: new Store(new SqliteStore(file)),
    bus: new EmbeddedBus(file, log),
    config,
    log,
    clock,
  };
  const runtime = await startRuntime(platform, {
    ...settings,
    services: SERVICES,
    host: '127.0.0.1',
    serviceUrls: {},
  });
  await cancelAbandoned(dataFolder, { url: runtime.url, key: settings.adminKey });
  writeFileSync(addressFileOf(dataFolder), `${runtime.url}\n`);
  return { ...runtime, bus: platform.bus };
}

export async function startOnCluster(
  services: readonly ServiceName[],
  { kafka, mongoUrl, configFile, clock, ...settings }: ClusterOptions,
): Promise<Runtime> {
  const config = Config.load(configFile);
  const log = createLog(services.length === SERVICES.length ? 'belay' : services.join());
  const store = new Store(await connectMongo(mongoUrl));
  const bus = await connectKafka(kafka, log).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  return startRuntime(
    { store, bus, config, log, clock },
    { services, isReplica: true, ...settings },
  );
}
