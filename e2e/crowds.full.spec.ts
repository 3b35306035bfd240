import { randomUUID } from 'node:crypto';
import { freePort } from '@belay/servers';
import { crowds } from './cases/crowds.ts';
import { CLI, launch } from './support/processes.ts';
import { useStack } from './support/stack.ts';
import { times, until } from './support/waiting.ts';

// In processes of their own, which are several times faster than Jest's VM.
const run = (stack, args, env) =>
  launch([CLI, ...args], { env: { BELAY_CONFIG: stack.config, ...env } });

describe('embedded', () =>
  crowds(
    useStack(async (stack) => {
      const program = run(stack, [
        'dev',
        '--port',
        0,
        '--data',
        stack.folder,
        '--config',
        stack.config,
      ]);
      stack.stop = () => program.stop();
      stack.url = await program.printed(/ready on (\S+)/);
    }),
  ));

describe('on two replicas of each service', () =>
  crowds(
    useStack(async (stack) => {
      const env = {
        BELAY_KAFKA_BROKERS: process.env.TEST_KAFKA_BROKER,
        BELAY_MONGO_URL: `${process.env.TEST_MONGO_URL}/${randomUUID()}`,
        BELAY_TOPIC_PREFIX: `${randomUUID()}.`,
        BELAY_HOST: '127.0.0.1',
      };
      const ports = await times(2, () => freePort());
      const replicas = ports.map((PORT) => run(stack, ['serve', 'all'], { ...env, PORT }));
      stack.stop = () => Promise.all(replicas.map((replica) => replica.stop()));
      const urls = ports.map((port) => `http://127.0.0.1:${port}`);
      for (const url of urls)
        await until(() =>
          fetch(`${url}/readyz`).then(
            ({ ok }) => ok,
            () => false,
          ),
        );
      stack.url = urls[0];
    }),
  ));
