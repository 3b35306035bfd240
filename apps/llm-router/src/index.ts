export { Breakers } from './breaker/breakers.ts';
export { LiveText } from './calls/live-text.ts';
export { ModelCalls } from './calls/model-calls.ts';
export { Chain } from './chain/chain.ts';
export { LlmRouterModule } from './llm-router.module.ts';
export { type Provider, ProviderFailure } from './providers/provider.ts';
export type { Providers } from './providers/providers.ts';
export { ModelQueues } from './queue/model-queues.ts';
