import { adminKeyFromEnvironment, clusterSettings } from '@belay/config';
import { type ServiceName, SERVICES, suggest } from '@belay/messages';
import { Failure } from '../exit.ts';
import { untilSignal } from '../process.ts';
import type { Terminal } from '../terminal/terminal.ts';

function servicesNamed(names: string[]): ServiceName[] {
  const known = [...SERVICES, 'all'];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Failure('usage', `There is no service "${unknown}". ${suggest(unknown, known)}`);
  return SERVICES.filter((service) => names.includes(service) || names.includes('all'));
}

export async function serve(terminal: Terminal, _options: object, names: string[]): Promise<void> {
  const services = servicesNamed(names);
  const settings = { ...clusterSettings(process.env), adminKey: adminKeyFromEnvironment() };
  const { startOnCluster } = await import('@belay/runtime');
  const { url, metricsUrl, stop } = await startOnCluster(services, settings);
  const signal = untilSignal();
  terminal.answer({ event: 'ready', url, metricsUrl, services }, () =>
    terminal.print(`Serving ${services.join(', ')} on ${url}`),
  );
  await signal;
  await stop();
}
