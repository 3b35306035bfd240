import { once } from 'node:events';
import { createServer } from 'node:http';
import { Config } from '@belay/config';
import { connectProviders } from './connect.ts';

const prompt = { entries: [{ role: 'user', text: 'Hello.' }], maxOutputTokens: 50_000 };
const error = (message) => ({ error: { message } });

async function providerFor(settings, environment = { KEY: 'sk-secret' }) {
  const model = { model: 'm', timeoutSeconds: 1, apiKeyEnv: 'KEY', ...settings };
  return (await connectProviders(new Config(new Map([['m', model]])), environment)).get('m');
}

/** Calls through the real SDK. Without a status, nothing listens at the address any more. */
async function call(provider, status, body) {
  let requests = 0;
  const server = createServer((_request, response) => {
    requests++;
    response
      .writeHead(status, { 'content-type': 'application/json', connection: 'close' })
      .end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const connected = await providerFor({
    provider,
    baseUrl: `http://127.0.0.1:${server.address().port}`,
  });
  if (!status) await once(server.close(), 'close');
  const outcome = await connected
    .complete(prompt, new AbortController().signal)
    .catch((failure) => failure);
  server.close();
  expect(requests).toBe(status ? 1 : 0);
  return outcome;
}

describe.each(['openai', 'anthropic'])('%s', (provider) => {
  it.each([
    [undefined, undefined, 'unavailable'],
    [402, error('Pay up.'), 'unavailable'],
    [408, error('Slow.'), 'unavailable'],
    [429, error('Quota.'), 'unavailable'],
    [529, error('Overloaded.'), 'unavailable'],
    [400, error('Your credit balance is too low.'), 'unavailable'],
    [400, error('Bad prompt with sk-secret.'), 'rejected'],
    [401, error('Wrong key: sk-se***et.'), 'rejected'],
    [413, error('Too large.'), 'rejected'],
    [200, { unexpected: true }, 'lost'],
  ])(
    'takes %s %j as %s, with one request and no key in the message',
    async (status, body, kind) => {
      expect(await call(provider, status, body)).toMatchObject({
        kind,
        message: expect.not.stringContaining('sk-se'),
      });
    },
  );
});

it('finds the error that a 200 may hold', async () => {
  expect(await call('openai-compatible', 200, error('Upstream is down.'))).toMatchObject({
    kind: 'unavailable',
  });
});

it('reads content in parts, and arguments that are not text', async () => {
  const message = {
    content: [{ text: 'a' }, { text: 'b' }],
    tool_calls: [{ function: { name: 't', arguments: { n: 1 } } }],
  };
  expect(await call('openai-compatible', 200, { choices: [{ message }] })).toEqual({
    answer: { text: 'ab', calls: [{ tool: 't', arguments: '{"n":1}' }], finish: 'complete' },
    usage: undefined,
  });
});

it('counts cached input alike for both vendors', async () => {
  const inclusive = {
    prompt_tokens: 1000,
    completion_tokens: 5,
    prompt_tokens_details: { cached_tokens: 900 },
  };
  const exclusive = { input_tokens: 100, output_tokens: 5, cache_read_input_tokens: 900 };
  const usage = { inputTokens: 1000, cachedInputTokens: 900, outputTokens: 5 };
  expect(await call('openai', 200, { choices: [{ message: {} }], usage: inclusive })).toMatchObject(
    { usage },
  );
  expect(await call('anthropic', 200, { content: [], usage: exclusive })).toMatchObject({ usage });
});

it('refuses to start without a key that the config names', async () => {
  await expect(providerFor({ provider: 'openai' }, {})).rejects.toThrow(
    /models.m.apiKeyEnv: .* Set KEY/,
  );
});
