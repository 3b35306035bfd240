// A Chat Completions server that plays the refund's model. It is a process of its own, whose CPU is not counted.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { moveAfter, USAGE as usage } from './refund.mjs';

const [delayMs, pieces] = process.argv.slice(2).map(Number);
let [calls, gapMs] = [0, 0];

function choiceOf(move, field) {
  if (typeof move === 'string')
    return { index: 0, [field]: { role: 'assistant', content: move }, finish_reason: 'stop' };
  const [name, args] = move;
  const call = {
    index: 0,
    id: `call_${calls}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  };
  return {
    index: 0,
    [field]: { role: 'assistant', tool_calls: [call] },
    finish_reason: 'tool_calls',
  };
}

/** Before a call the model thinks aloud. Its answer must be bare JSON, so only blanks lead that. */
function leadOf(move) {
  const content = typeof move === 'string' ? ' ' : 'Hmm. ';
  return Array(pieces).fill({ choices: [{ index: 0, delta: { content } }] });
}

async function answer(request, response) {
  const { messages, stream } = await json(request);
  calls++;
  if (delayMs > 0) await sleep(delayMs);
  const move = moveAfter(messages.at(-1));
  const choices = [choiceOf(move, stream ? 'delta' : 'message')];
  const parts = [...leadOf(move), { choices }, { choices: [], usage }].map(
    (part) => `data: ${JSON.stringify(part)}\n\n`,
  );
  response.setHeader('content-type', stream ? 'text/event-stream' : 'application/json');
  if (stream && gapMs > 0) {
    response.write(parts.shift());
    await sleep(gapMs);
  }
  response.end(stream ? `${parts.join('')}data: [DONE]\n\n` : JSON.stringify({ choices, usage }));
}

const server = createServer({ keepAliveTimeout: 300_000 }, answer);
server.listen({ host: '127.0.0.1', backlog: 4096, port: 0 }, () =>
  process.send(server.address().port),
);
process.on('message', (asked) => ((gapMs = asked.gapMs ?? gapMs), process.send(calls)));
process.on('disconnect', () => process.exit());
