import { freePort, serverFolder, startMongoProcess } from '@belay/servers';
import { openingOf, requireFor, stepsFor } from './shared/peer.mjs';

export const prepare = () =>
  requireFor(
    '@langchain/langgraph',
    '1.7.5',
    '@langchain/core@1.5.1',
    '@langchain/langgraph-checkpoint-mongodb@1.4.1',
    'mongodb@6.21.0',
  );

export async function start({ folder, modelUrl, workload }) {
  // Tracing to a hosted service would slow it.
  for (const name of Object.keys(process.env))
    if (/^LANG(SMITH|CHAIN)_/.test(name)) Reflect.deleteProperty(process.env, name);
  const [require, port] = [await prepare(), await freePort()];
  const { think, act } = stepsFor(modelUrl, workload);
  const { Annotation, StateGraph } = require('@langchain/langgraph');
  const { MongoDBSaver } = require('@langchain/langgraph-checkpoint-mongodb');
  const mongo = await startMongoProcess(serverFolder(folder, 'mongo'), port);
  const client = await require('mongodb').MongoClient.connect(
    `mongodb://127.0.0.1:${port}/?w=1&journal=true`,
  );
  const checkpointer = new MongoDBSaver({ client });
  await checkpointer.setup();

  const state = Annotation.Root({
    messages: Annotation({ reducer: (earlier, added) => [...earlier, ...added] }),
  });
  const nodeOf =
    (step) =>
    async ({ messages }) => ({ messages: [await step(messages)] });
  const graph = new StateGraph(state)
    .addNode({ think: nodeOf(think), act: nodeOf(act) })
    .addEdge('__start__', 'think')
    .addEdge('act', 'think')
    .addConditionalEdges('think', ({ messages }) =>
      messages.at(-1).tool_calls ? 'act' : '__end__',
    )
    .compile({ checkpointer });
  return {
    async refund(id) {
      const { messages } = await graph.invoke(
        { messages: openingOf(workload, id) },
        { durability: 'sync', recursionLimit: 100, configurable: { thread_id: id } },
      );
      return JSON.parse(messages.at(-1).content);
    },
    stop: () => client.close().then(mongo.stop),
  };
}
