// Prints every file that a client and a worker load, by import and by require.
import { createRequire, registerHooks } from 'node:module';

const loaded = [];
registerHooks({ load: (url, context, next) => (loaded.push(url), next(url, context)) });

const answer = () => Promise.resolve(Response.json({ items: [] }));
for (const { Belay, tool } of [await import('belay'), createRequire(import.meta.url)('belay')]) {
  const { z } = await import('zod');
  const belay = new Belay({ url: 'http://belay.test', key: 'key', fetch: answer });
  const tools = [tool({ name: 'noop', input: z.object({}), run: () => null })];
  await belay.worker({ tools, start: false }).runOnce();
  await belay.runs();
  await belay.close();
}
console.log(JSON.stringify(loaded));
