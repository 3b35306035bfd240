import {
  Batch,
  BatchesQuery,
  BatchInputs,
  BatchRequest,
  BatchResult,
  BatchResultsQuery,
  BatchRetry,
} from '../batches.ts';
import { pageSchema } from '../paging.ts';
import { ADMIN, DRIVES_RUNS, READS_RUNS } from './roles.ts';
import { routesOf } from './route.ts';

export const BATCH_ROUTES = routesOf('orchestrator', {
  'POST /v1/batches': {
    id: 'startBatch',
    summary: 'Run an agent on many inputs',
    ...DRIVES_RUNS,
    body: BatchRequest,
    answer: Batch,
    creates: true,
    example: { agent: 'support', inputs: ['Where is A-40?', 'Where is A-900?'] },
  },
  'GET /v1/batches': {
    id: 'listBatches',
    summary: 'List batches, newest first',
    ...READS_RUNS,
    query: BatchesQuery,
    answer: pageSchema(Batch),
  },
  'GET /v1/batches/:id': {
    id: 'getBatch',
    summary: "Read a batch's counts and cost",
    ...READS_RUNS,
    answer: Batch,
  },
  'POST /v1/batches/:id/inputs': {
    id: 'addBatchInputs',
    summary: "Send a page of a batch's inputs",
    ...DRIVES_RUNS,
    body: BatchInputs,
    answer: Batch,
  },
  'GET /v1/batches/:id/results': {
    id: 'listBatchResults',
    summary: 'List the latest result for each input, in order',
    ...READS_RUNS,
    query: BatchResultsQuery,
    answer: pageSchema(BatchResult),
  },
  'POST /v1/batches/:id/retry': {
    id: 'retryBatch',
    summary: 'Try the failed inputs again',
    ...DRIVES_RUNS,
    body: BatchRetry.optional(),
    answer: Batch,
    example: {},
  },
  'POST /v1/batches/:id/cancel': {
    id: 'cancelBatch',
    summary: 'Cancel its open runs, and start no more',
    ...DRIVES_RUNS,
    answer: Batch,
  },
  'DELETE /v1/batches/:id': {
    id: 'eraseBatch',
    summary: 'Cancel a batch, and erase it with its runs',
    ...ADMIN,
    answer: Batch,
  },
});
