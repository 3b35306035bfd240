import { localCommand, type LocalOptions, printReady, runProgram, untilSignal } from '@belay/cli';
import { Config, ConfigError, localAdminKey } from '@belay/config';
import { ServerError, startServers } from '@belay/servers';
import { Services } from './services.ts';

async function cluster({ port, data, config }: LocalOptions): Promise<void> {
  const loaded = Config.load(config);
  const secrets = {
    'llm-router': loaded.keyVariables(),
    'approval-service': loaded.webhookVariables(),
    'trace-collector': ['BELAY_AUDIT_KEY_FILE'],
  };
  const admin = localAdminKey(data);
  const signal = untilSignal();

  const servers = await startServers(data).catch((error: unknown) => {
    throw error instanceof ServerError ? new ConfigError(error.message) : error;
  });
  const services = new Services({ servers, config, adminKey: admin.key, secrets });
  try {
    const url = await Promise.race([services.start(port), signal]);
    if (url)
      printReady(url, admin, { Data: data, Kafka: servers.kafkaBroker, MongoDB: servers.mongoUrl });
    await signal;
  } finally {
    await services.stop();
    await servers.stop();
  }
}

await runProgram(
  localCommand('cluster', cluster).description(
    'run a process for each service, on Kafka and MongoDB',
  ),
);
