import { rmSync, writeFileSync } from 'node:fs';
import {
  localCommand,
  type LocalOptions,
  printReady,
  runProgram,
  type Terminal,
  untilSignal,
} from '@belay/cli';
import { addressFileOf, Config, ConfigError, localAdminKey } from '@belay/config';
import type { ServiceWithSecrets } from '@belay/messages';
import { ServerError, startServers } from '@belay/servers';
import { Services } from './services.ts';

async function cluster(terminal: Terminal, { port, data, config }: LocalOptions): Promise<void> {
  // The services inherit it, so that `auto` is the same model as under `belay dev`.
  process.env.BELAY_MODEL = Config.load(config, { allowsEveryVendor: true }).autoName ?? '';
  const loaded = Config.load(config);
  const secrets: Record<ServiceWithSecrets, string[]> = {
    'llm-router': loaded.keyVariables(),
    'approval-service': loaded.webhookVariables(),
    'tool-runner': loaded.toolVariables(),
    knowledge: [loaded.knowledge.qdrant?.apiKeyEnv ?? []].flat(),
    'trace-collector': ['BELAY_AUDIT_KEY_FILE', ...loaded.exporterVariables()],
    gateway: loaded.signInVariables(),
  };
  const admin = localAdminKey(data);
  const signal = untilSignal();

  const servers = await startServers(data, { keepsData: true }).catch((error: unknown) => {
    throw error instanceof ServerError ? new ConfigError(error.message) : error;
  });
  const services = new Services({ servers, config, adminKey: admin.key, secrets });
  try {
    const url = await Promise.race([services.start(port), signal]);
    if (!url) return;
    writeFileSync(addressFileOf(data), `${url}\n`);
    const facts = { Data: data, Kafka: servers.kafkaBroker, MongoDB: servers.mongoUrl };
    printReady(terminal, url, admin, facts);
    await signal;
    rmSync(addressFileOf(data), { force: true });
  } finally {
    await services.stop();
    await servers.stop();
  }
}

await runProgram((terminal) =>
  localCommand('cluster', terminal, cluster).description(
    'run a process for each service, on Kafka and MongoDB',
  ),
);
