import { ErasureRequest, Retention, RunErasure } from '../erasures.ts';
import { pageSchema } from '../paging.ts';
import { ADMIN, AUDITS, READS } from './roles.ts';
import { routesOf } from './route.ts';

export const ERASURE_ROUTES = routesOf('orchestrator', {
  'POST /v1/erasures': {
    id: 'eraseRuns',
    summary: "Erase a run, or all of an end user's runs",
    ...ADMIN,
    body: ErasureRequest,
    answer: pageSchema(RunErasure),
  },
  'GET /v1/erasures/:id': {
    id: 'getErasure',
    summary: "Read how far a run's erasure is",
    ...AUDITS,
    answer: RunErasure,
  },
  'GET /v1/retention': {
    id: 'getRetention',
    summary: 'Read how long runs are kept',
    ...READS,
    answer: Retention,
  },
  'PUT /v1/retention': {
    id: 'saveRetention',
    summary: 'Choose how long runs are kept',
    ...ADMIN,
    body: Retention,
    answer: Retention,
  },
});
