import { ProviderBody, ProviderBodyRequest } from '../model-requests.ts';
import { ModelHealth, ModelRetirement, RetirementQuery } from '../models.ts';
import { pageSchema } from '../paging.ts';
import { CURATES, READS, WRITES_AGENTS } from './roles.ts';
import { routesOf } from './route.ts';

export const MODEL_ROUTES = routesOf('llm-router', {
  'GET /v1/models': {
    id: 'listModels',
    summary: "List the models' health and prices",
    ...READS,
    answer: pageSchema(ModelHealth),
  },
  'GET /v1/models/retirement': {
    id: 'getModelRetirement',
    summary: "Ask a model's provider when it ends",
    ...CURATES,
    query: RetirementQuery,
    answer: ModelRetirement,
  },
  'POST /v1/models/request-body': {
    id: 'getRequestBody',
    summary: "Write a prompt as a model's provider gets it",
    ...WRITES_AGENTS,
    body: ProviderBodyRequest,
    answer: ProviderBody,
    example: {
      model: 'openai/gpt-4o-mini',
      prompt: { entries: [{ role: 'user', text: 'Where is my parcel?' }], maxOutputTokens: 100 },
    },
  },
});
