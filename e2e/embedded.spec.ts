import { startEmbedded } from '@belay/runtime';
import { api } from './cases/api.ts';
import { models } from './cases/models.ts';
import { sdk } from './cases/sdk.ts';
import { story } from './cases/story.ts';
import { tools } from './cases/tools.ts';
import { topics } from './cases/topics.ts';
import { useStack } from './support/stack.ts';
import { embeddedTopics } from './support/topics.ts';

// In this process, where its topics can be reached and its coverage is counted.
const test = useStack(async (stack) => {
  const { folder: dataFolder, config: configFile, adminKey } = stack;
  const { url, stop, bus } = await startEmbedded({ dataFolder, configFile, adminKey, port: 0 });
  Object.assign(stack, { url, stop, topics: await embeddedTopics(bus) });
});

for (const cases of [story, models, tools, api, topics, sdk]) cases(test);
