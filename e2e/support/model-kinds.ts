import { VENDORS } from '@belay/config';

/** Every token costs a tenth of a cent. */
const PRICE = { inputPerMillion: '1000', outputPerMillion: '1000' };
const CACHE_PRICE = { ...PRICE, cachedInputPerMillion: '100', cacheWritePerMillion: '1250' };

/** A kind of model for each vendor. The clouds have servers of their own, and `plain` is openai-compatible. */
export const VENDOR_KINDS = Object.keys(VENDORS).filter(
  (name) => !VENDORS[name].regionVariables && name !== 'openai-compatible',
);
export const vendorsWith = (quirk) => VENDOR_KINDS.filter((name) => VENDORS[name][quirk]);
/** A kind of model for each wire format. */
export const FORMATS = ['plain', 'openai', 'anthropic'];

const keyed = (provider, more) => ({
  provider,
  price: CACHE_PRICE,
  apiKeyEnv: 'TEST_PROVIDER_KEY',
  ...more,
});

/** The `providers` of the tests' belay.yaml, each of which gives any number of models. */
export function modelKinds({ origin, closedPort, keyFile }) {
  const tuned = {
    headers: { 'x-team': 'refunds', 'x-secret': { env: 'TEST_PROVIDER_KEY' } },
    temperature: 0.2,
    reasoningEffort: 'low',
    extraBody: { service_tier: 'flex' },
  };
  const hasty = { firstTokenSeconds: 5, idleSeconds: 2 };
  const kinds = {
    plain: { price: CACHE_PRICE },
    ...Object.fromEntries(VENDOR_KINDS.map((name) => [name, keyed(name)])),
    azure: keyed('azure', {
      baseUrl: `${origin}/azure/openai/deployments/d?api-version=2024-10-21`,
    }),
    'azure-v1': keyed('azure'),
    'openai-chat': keyed('openai', { api: 'chat' }),
    'tuned-plain': { price: PRICE, ...tuned },
    'tuned-openai': keyed('openai', tuned),
    'tuned-anthropic': keyed('anthropic', { ...tuned, temperature: undefined }),
    'whole-plain': { price: PRICE, stream: false },
    'whole-openai': keyed('openai', { stream: false }),
    'whole-anthropic': keyed('anthropic', { stream: false }),
    listed: keyed('openai', { price: undefined }),
    'listed-chat': keyed('openai', { price: undefined, api: 'chat' }),
    'listed-anthropic': keyed('anthropic', { price: undefined }),
    odd: {
      price: {
        inputPerMillion: '0.0375',
        cachedInputPerMillion: '0.00333',
        outputPerMillion: '1.1111',
      },
    },
    unpriced: {},
    worded: { price: PRICE, overflowPhrases: ['kontext VOLL'] },
    gone: { price: PRICE, baseUrl: `http://127.0.0.1:${closedPort}/v1` },
    rotating: { price: PRICE, apiKeyFile: keyFile },
    impatient: { price: PRICE, timeoutSeconds: 2 },
    'slow-start': { price: PRICE, firstTokenSeconds: 2 },
    'slow-middle': { price: PRICE, idleSeconds: 0.5 },
    'hasty-openai': keyed('openai', hasty),
    'hasty-anthropic': keyed('anthropic', hasty),
    free: { provider: 'ollama', firstTokenSeconds: 2 },
    recovering: { price: PRICE, firstTokenSeconds: 2, breaker: { cooldownSeconds: 3 } },
    brief: { price: PRICE, breaker: { cooldownSeconds: 3 } },
    paced: { price: PRICE, requestsPerMinute: 120 },
    narrow: { price: PRICE, maxConcurrent: 2 },
  };
  const entries = Object.entries(kinds).map(
    ([kind, { provider = 'openai-compatible', ...settings }]) => [
      kind,
      { provider, baseUrl: `${origin}/${provider}/v1`, ...settings },
    ],
  );
  return Object.fromEntries(entries);
}
