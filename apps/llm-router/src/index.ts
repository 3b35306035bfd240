export { ModelCalls } from './calls/model-calls.ts';
export { Models } from './chain/models.ts';
export { LlmRouterModule } from './llm-router.module.ts';
export { type Provider, ProviderFailure } from './providers/provider.ts';
