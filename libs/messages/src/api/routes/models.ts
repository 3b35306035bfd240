import { ModelHealth, ModelRetirement, RetirementQuery } from '../models.ts';
import { pageSchema } from '../paging.ts';
import { CURATES, READS } from './roles.ts';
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
});
