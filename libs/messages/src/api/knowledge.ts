import { z } from 'zod';
import { Id } from '../names.ts';
import { closedObject } from '../parsing.ts';
import { pageFields } from './paging.ts';

export const KNOWLEDGE_TOOLS = {
  remember: 'belay_remember',
  recall: 'belay_recall',
  update: 'belay_update_memory',
  forget: 'belay_forget',
  search: 'belay_search',
} as const;

export const MAX_MEMORY_CHARACTERS = 2000;
export const MAX_QUERY_CHARACTERS = 2000;

const limit = z.int().min(1).max(50);
const query = z.string().max(MAX_QUERY_CHARACTERS);

// The keys of an agent.

export const MemorySettings = closedObject({
  scope: z
    .enum(['user', 'agent'])
    .default('user')
    .describe(
      'With `user`, each run must name its user. With `agent`, all users share one memory.',
    ),
  recall: z
    .int()
    .min(0)
    .max(50)
    .default(5)
    .describe('How many memories the model is given before each run.'),
  tools: z
    .boolean()
    .default(true)
    .describe(
      'Gives the model `belay_remember`, `belay_recall`, `belay_update_memory` and `belay_forget`.',
    ),
});

export const RetrievalSettings = closedObject({
  collections: z.array(Id).min(1).max(16).describe('Up to 16 collections of the tenant.'),
  mode: z
    .enum(['before', 'tool', 'both'])
    .default('before')
    .describe(
      "`before` searches for the run's input, `tool` gives the model `belay_search`, and `both` does both.",
    ),
  limit: limit.default(4).describe('How many passages a search gives.'),
});

// Memories.

export const MemoryScope = closedObject({
  agent: Id,
  user: z.string().min(1).max(256).optional().describe("Without it, the agent's shared memory."),
});
export type MemoryScope = z.infer<typeof MemoryScope>;

export const MemoryRequest = closedObject({
  ...MemoryScope.shape,
  text: z.string().trim().min(1).max(MAX_MEMORY_CHARACTERS),
  importance: z.number().min(0).max(1).optional().describe('Default: 0.5, or what it had.'),
});
export type MemoryRequest = z.infer<typeof MemoryRequest>;

export const RecallRequest = closedObject({ ...MemoryScope.shape, query, limit: limit.default(5) });
export type RecallRequest = z.input<typeof RecallRequest>;

export const MemoriesQuery = closedObject({ ...MemoryScope.shape, ...pageFields });
export type MemoriesQuery = z.infer<typeof MemoriesQuery>;

export const ForgetRequest = closedObject({
  ...MemoryScope.shape,
  id: Id.optional(),
  all: z.literal(true).optional(),
}).refine(({ id, all }) => !id !== !all, { path: ['id'], message: 'Give an id, or all: true.' });
export type ForgetRequest = z.infer<typeof ForgetRequest>;

export const Recollection = z.object({
  id: z.string(),
  text: z.string(),
  importance: z.number(),
  updatedAt: z.string(),
  isMerged: z.boolean().optional().describe('On a write: it joined one that was there.'),
});
export type Recollection = z.infer<typeof Recollection>;

export const Removed = z.object({ removed: z.int() });
export type Removed = z.infer<typeof Removed>;

// Collections.

export const CollectionDefinition = closedObject({
  chunkCharacters: z
    .int()
    .min(200)
    .max(8000)
    .default(1000)
    .describe('For documents that come later.'),
  index: z.enum(['built-in', 'qdrant']).default('built-in'),
});
export type CollectionDefinition = z.infer<typeof CollectionDefinition>;

export const Collection = z.object({
  name: z.string(),
  ...CollectionDefinition.shape,
  documents: z.int(),
  chunks: z.int(),
  embedder: z.string().nullable(),
  embeddedChunks: z.int().describe('By that embedder. The others are found by keywords alone.'),
  problem: z.string().optional().describe('Why embedding has stopped for now.'),
});
export type Collection = z.infer<typeof Collection>;

/** @public OpenAPI takes its name from this export. */
export const DocumentId = z.string().min(1).max(512).describe('Such as its path. Sources name it.');

export const DocumentRequest = closedObject({
  id: DocumentId,
  text: z.string().optional(),
  markdown: z.string().optional(),
  pdf: z.base64('Give its bytes in base64.').optional(),
}).refine(
  ({ text, markdown, pdf }) =>
    [text, markdown, pdf].filter((one) => one !== undefined).length === 1,
  'Give one of text, markdown and pdf.',
);
export type DocumentRequest = z.infer<typeof DocumentRequest>;

export const DocumentQuery = closedObject({ id: DocumentId });

export const CollectedDocument = z.object({
  id: z.string(),
  chunks: z.int(),
  updatedAt: z.string(),
});
export type CollectedDocument = z.infer<typeof CollectedDocument>;

export const SearchRequest = closedObject({ query, limit: limit.default(4) });
export type SearchRequest = z.input<typeof SearchRequest>;

export const Source = z.object({
  collection: z.string(),
  document: z.string(),
  chunk: z.int(),
  page: z.int().optional(),
  heading: z.string().optional(),
});
export type Source = z.infer<typeof Source>;

export const Passage = Source.extend({ text: z.string() });
export type Passage = z.infer<typeof Passage>;

export const foundSchema = <Item extends z.ZodType>(item: Item): z.ZodType<Found<z.output<Item>>> =>
  z.object({
    items: z.array(item),
    by: z.enum(['keywords', 'hybrid']).describe('keywords also when the embedder has failed.'),
  });

export interface Found<Item> {
  items: Item[];
  by: 'keywords' | 'hybrid';
}
