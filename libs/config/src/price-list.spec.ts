import { Config, PriceList } from './index.ts';

const NOW = Date.parse('2026-06-01');

async function priceOf(name, models = {}) {
  const list = await PriceList.load(Config.of({ models }, { allowsEveryVendor: true }));
  return list.priceOf(name, NOW);
}

it("gives the library's price, with its cache rates", async () => {
  expect(await priceOf('anthropic/claude-haiku-4-5')).toEqual({
    inputPerMillion: '1.00',
    outputPerMillion: '5.00',
    cachedInputPerMillion: '0.10',
    cacheWritePerMillion: '1.25',
  });
});

it('gives the dearer rates of a long prompt', async () => {
  expect(await priceOf('gemini/gemini-2.5-pro')).toMatchObject({
    inputPerMillion: '1.25',
    longPrompts: [{ overTokens: 200_000, inputPerMillion: '2.50' }],
  });
});

it("prefers the operator's price, and adds Anthropic's charge for a cache write", async () => {
  const price = { inputPerMillion: '2', outputPerMillion: '4' };
  const m = { provider: 'anthropic', model: 'claude-haiku-4-5', price };
  expect(await priceOf('m', { m })).toMatchObject({ ...price, cacheWritePerMillion: '2.50' });
});

it('tells an unknown price from a free model', async () => {
  expect([await priceOf('openai/no-such-model'), await priceOf('vllm/gpt-4o')]).toEqual([
    null,
    null,
  ]);
  expect(await priceOf('ollama/llama3.1')).toEqual({ inputPerMillion: '0', outputPerMillion: '0' });
});
