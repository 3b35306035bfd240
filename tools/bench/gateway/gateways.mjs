// What can stand between an agent and its model. Each gives a port, a path, and what a request needs.
import { join } from 'node:path';
import { freePort, fromNpm, startChild } from '@belay/servers';
import { command } from '../contenders/embedded.mjs';
import { agentOf, launchBelay } from '../contenders/shared/belay.mjs';
import { untilItWorks } from '../contenders/shared/http.mjs';
import { WORKLOADS } from '../workloads.mjs';

const PATH = '/v1/chat/completions';

/** With a later server than this, its streams fail with "immutable". */
export const fetchPortkey = () =>
  fromNpm('@portkey-ai/gateway', '1.15.2', {}, ['@hono/node-server@1.13.7']);

export const GATEWAYS = {
  direct: async ({ modelUrl }) => ({ port: new URL(modelUrl).port, path: PATH, stop() {} }),

  async belay(setting) {
    const belay = await launchBelay(command, setting);
    const { name, models, policy, budget } = agentOf(WORKLOADS.short);
    await belay.admin('PUT', `/v1/agents/${name}`, { name, models, policy, budget });
    const headers = { authorization: `Bearer ${belay.key}` };
    return { ...belay, port: belay.ports[0], path: `/openai${PATH}`, headers };
  },

  async portkey({ modelUrl }) {
    const port = await freePort();
    const server = join(await fetchPortkey(), '@portkey-ai/gateway/build/start-server.js');
    const program = startChild(process.execPath, [server, `--port=${port}`, '--headless'], {
      env: { ...process.env, NODE_ENV: 'production' },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    await untilItWorks(() => fetch(`http://127.0.0.1:${port}/`));
    const headers = {
      authorization: 'Bearer none',
      'x-portkey-provider': 'openai',
      'x-portkey-custom-host': modelUrl,
    };
    return { pid: program.process.pid, port, path: PATH, headers, stop: () => program.stop() };
  },
};
