import { MovableClock, startEmbedded } from '@belay/runtime';
import { ON_A_PROCESS_EACH, ON_REPLICAS, SAME_ON_BOTH, SLOW_ON_REPLICAS } from './cases/index.ts';
import { sdk } from './cases/sdk.ts';
import { onMovableClock } from './support/time.ts';
import { withReplays } from './support/replaying.ts';
import { useStack, WITH_CONTENT } from './support/stack.ts';
import { request } from './support/tenant.ts';
import { embeddedTopics } from './support/topics.ts';

const clock = new MovableClock();

// In this process, where its topics can be reached and its coverage is counted.
const test = useStack(async (stack) => {
  const { folder: dataFolder, config: configFile, adminKey } = stack;
  const { url, stop, bus, routes } = await startEmbedded({
    dataFolder,
    configFile,
    adminKey,
    port: 0,
    clock,
  });
  Object.assign(stack, { url, stop, routes, topics: await embeddedTopics(bus) });
  // It loads a library, which Jest refuses just after one of several concurrent tests has ended.
  await request(url, adminKey, 'POST', '/v1/mcp', { jsonrpc: '2.0', id: 1, method: 'ping' });
}, WITH_CONTENT);

withReplays(onMovableClock(test, clock), [
  ...ON_A_PROCESS_EACH,
  ...ON_REPLICAS,
  ...SLOW_ON_REPLICAS,
  ...SAME_ON_BOTH,
  sdk,
]);
