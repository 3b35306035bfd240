import { createServer } from 'node:http2';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { freePort, startChild } from '@belay/servers';
import { clientOf, untilItWorks } from './shared/http.mjs';
import { converse, openingOf, requireFor, stepsFor } from './shared/peer.mjs';

/** Its server asks for a newer version, and cannot be told not to. So it gets no network but loopback. */
export const needsIsolation = true;

export const prepare = () =>
  requireFor('@restatedev/restate-sdk', '1.17.2', '@restatedev/restate-server@1.8.1');

export async function start({ folder, modelUrl, workload }) {
  process.env.RESTATE_LOGGING = 'ERROR';
  const [require, { think, act }] = [await prepare(), stepsFor(modelUrl, workload)];
  const { workflow, createEndpointHandler } = require('@restatedev/restate-sdk');
  const run = (context) =>
    converse(openingOf(workload, context.key), {
      think: (messages) => context.run('think', () => think(messages)),
      act: (messages) => context.run('act', () => act(messages)),
    });
  const services = [workflow({ name: 'refund', handlers: { run, ping: async () => 'pong' } })];
  const [own, node, admin, ingress] = [
    await freePort(),
    await freePort(),
    await freePort(),
    await freePort(),
  ];
  createServer(createEndpointHandler({ services })).listen(own, '127.0.0.1');

  const server = startChild(
    require.resolve(`@restatedev/restate-server-linux-${process.arch}/bin/restate-server`),
    [],
    {
      stdio: 'ignore',
      env: {
        RESTATE_BASE_DIR: join(folder, 'restate'),
        RESTATE_DISABLE_TELEMETRY: 'true',
        RESTATE_LOG_FILTER: 'error',
        RESTATE_DEFAULT_NUM_PARTITIONS: String(availableParallelism()),
        RESTATE_LISTEN_MODE: 'tcp',
        RESTATE_BIND_IP: '127.0.0.1',
        RESTATE_ADVERTISED_HOST: '127.0.0.1',
        RESTATE_BIND_PORT: String(node),
        RESTATE_ADMIN__BIND_ADDRESS: `127.0.0.1:${admin}`,
        RESTATE_INGRESS__BIND_ADDRESS: `127.0.0.1:${ingress}`,
      },
    },
  );
  const [administer, send] = [clientOf([admin]), clientOf([ingress])];
  await untilItWorks(() => administer('POST', '/deployments', { uri: `http://127.0.0.1:${own}` }));
  await untilItWorks(() => send('POST', '/refund/none/ping', {}));
  return { refund: (id) => send('POST', `/refund/${id}/run`, {}), stop: server.stop };
}
