import { ListQuery } from '../budgets.ts';
import {
  CollectedDocument,
  Collection,
  CollectionDefinition,
  DocumentQuery,
  DocumentRequest,
  ForgetRequest,
  foundSchema,
  MemoriesQuery,
  MemoryRequest,
  Passage,
  RecallRequest,
  Recollection,
  Removed,
  SearchRequest,
} from '../knowledge.ts';
import { pageSchema } from '../paging.ts';
import { andUsers, CURATES, DRIVES_RUNS, ofTenant, READS, READS_RUNS } from './roles.ts';
import { routesOf } from './route.ts';

export const KNOWLEDGE_ROUTES = routesOf('knowledge', {
  'POST /v1/memories': {
    id: 'remember',
    summary: 'Keep a memory, or merge it with its twin',
    ...andUsers(DRIVES_RUNS),
    body: MemoryRequest,
    answer: Recollection,
  },
  'GET /v1/memories': {
    id: 'listMemories',
    summary: "List a scope's memories",
    ...andUsers(READS_RUNS),
    query: MemoriesQuery,
    answer: pageSchema(Recollection),
  },
  'POST /v1/memories/recall': {
    id: 'recall',
    summary: 'Find memories',
    ...andUsers(DRIVES_RUNS),
    body: RecallRequest,
    answer: foundSchema(Recollection),
  },
  'PUT /v1/memories/:id': {
    id: 'updateMemory',
    summary: 'Replace a memory',
    ...andUsers(DRIVES_RUNS),
    body: MemoryRequest,
    answer: Recollection,
  },
  'POST /v1/memories/forget': {
    id: 'forget',
    summary: 'Forget a memory, or all of a scope',
    ...andUsers(DRIVES_RUNS),
    body: ForgetRequest,
    answer: Removed,
  },
  'GET /v1/collections': {
    id: 'listCollections',
    summary: 'List collections',
    ...READS,
    query: ListQuery,
    answer: pageSchema(Collection),
  },
  'PUT /v1/collections/:name': {
    id: 'saveCollection',
    summary: 'Make or change a collection',
    ...CURATES,
    body: CollectionDefinition,
    answer: Collection,
  },
  'GET /v1/collections/:name': {
    id: 'getCollection',
    summary: 'Read a collection, and how far it is embedded',
    ...READS,
    answer: Collection,
  },
  'DELETE /v1/collections/:name': {
    id: 'deleteCollection',
    summary: 'Delete a collection',
    ...CURATES,
    answer: Removed,
  },
  'POST /v1/collections/:name/documents': {
    id: 'addDocument',
    summary: 'Add or replace a document',
    ...CURATES,
    body: DocumentRequest,
    answer: CollectedDocument,
  },
  'GET /v1/collections/:name/documents': {
    id: 'listDocuments',
    summary: 'List documents',
    ...READS,
    query: ListQuery,
    answer: pageSchema(CollectedDocument),
  },
  'DELETE /v1/collections/:name/documents': {
    id: 'removeDocument',
    summary: 'Remove a document',
    ...CURATES,
    query: DocumentQuery,
    answer: Removed,
  },
  'POST /v1/collections/:name/search': {
    id: 'searchCollection',
    summary: 'Find passages',
    ...ofTenant('developer', 'caller'),
    body: SearchRequest,
    answer: foundSchema(Passage),
  },
});
