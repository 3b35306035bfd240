import {
  adminKeyFromEnvironment,
  clusterSettings,
  ConfigError,
  localAdminKey,
} from '@belay/config';
import { type ServiceName, SERVICES, suggest } from '@belay/messages';
import { Command } from 'commander';
import { auditCommand } from './audit-command.ts';
import { demoCommand } from './demo-command.ts';
import { localCommand, type LocalOptions, printReady } from './local-command.ts';
import { untilSignal } from './process.ts';

async function dev({ port, data, config }: LocalOptions): Promise<void> {
  const admin = localAdminKey(data);
  const { startEmbedded } = await import('@belay/runtime');
  const runtime = await startEmbedded({
    dataFolder: data,
    configFile: config,
    port,
    adminKey: admin.key,
  });
  const signal = untilSignal();
  printReady(runtime.url, admin, {
    Data: data,
    Config: config ?? 'none, so the one model is "scripted"',
  });
  await signal;
  await runtime.stop();
}

function servicesNamed(names: string[]): ServiceName[] {
  const known = [...SERVICES, 'all'];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new ConfigError(`There is no service "${unknown}". ${suggest(unknown, known)}`);
  return SERVICES.filter((service) => names.includes(service) || names.includes('all'));
}

async function serve(names: string[]): Promise<void> {
  const services = servicesNamed(names);
  const settings = { ...clusterSettings(process.env), adminKey: adminKeyFromEnvironment() };
  const { startOnCluster } = await import('@belay/runtime');
  const runtime = await startOnCluster(services, settings);
  const signal = untilSignal();
  console.log(`Serving ${services.join(', ')} on ${runtime.url}`);
  await signal;
  await runtime.stop();
}

export function belayProgram(): Command {
  const program = new Command('belay').description('Runs LLM agents safely in production.');
  program.addCommand(
    localCommand('dev', dev).description('run every service in one process, on one SQLite file'),
  );
  program
    .command('serve')
    .description('run services on Kafka and MongoDB, from BELAY_KAFKA_BROKERS and BELAY_MONGO_URL')
    .argument('<service...>', `all, or some of: ${SERVICES.join(', ')}`)
    .action(serve);
  return program.addCommand(demoCommand()).addCommand(auditCommand());
}
