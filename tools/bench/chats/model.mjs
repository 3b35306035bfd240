// A Chat Completions server that writes a long answer, a word at a time.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const [firstMs, gapMs, words] = process.argv.slice(2).map(Number);

async function answer(request, response) {
  await json(request);
  const send = (part) => response.write(`data: ${JSON.stringify(part)}\n\n`);
  response.setHeader('content-type', 'text/event-stream');
  await sleep(firstMs);
  for (let n = 0; n < words; n++) {
    send({ choices: [{ index: 0, delta: { content: 'word ' } }] });
    await sleep(gapMs);
  }
  const usage = { prompt_tokens: 20, completion_tokens: words };
  send({ choices: [{ index: 0, delta: {}, finish_reason: 'stop' }], usage });
  response.end('data: [DONE]\n\n');
}

const server = createServer({ keepAliveTimeout: 300_000 }, answer);
server.listen({ host: '127.0.0.1', backlog: 4096, port: 0 }, () =>
  process.send(server.address().port),
);
process.on('disconnect', () => process.exit());
