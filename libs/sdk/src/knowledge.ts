import type {
  CollectedDocument,
  Collection,
  CollectionDefinition,
  DocumentRequest,
  Found,
  MemoryScope,
  Page,
  Passage,
  Recollection,
  Removed,
} from '@belay/messages';
import { withRoutes } from './route-methods.ts';

const OF_MEMORIES = {
  /** One that says the same as an earlier one joins it. */
  remember: 'POST /v1/memories',
  recall: 'POST /v1/memories/recall',
  update: 'PUT /v1/memories/:id',
  forget: 'POST /v1/memories/forget',
} as const;

/** `belay.memories` */
export class Memories extends withRoutes(OF_MEMORIES) {
  list(query: MemoryScope & { after?: string; limit?: number }): Promise<Page<Recollection>> {
    return this.transport.send('GET /v1/memories', { query });
  }
}

const OF_COLLECTIONS = {
  get: 'GET /v1/collections/:name',
  list: 'GET /v1/collections',
  delete: 'DELETE /v1/collections/:name',
  documents: 'GET /v1/collections/:name/documents',
} as const;

/** `belay.collections` */
export class Collections extends withRoutes(OF_COLLECTIONS) {
  save(name: string, body: Partial<CollectionDefinition> = {}): Promise<Collection> {
    return this.transport.send('PUT /v1/collections/:name', { subject: name, body });
  }

  /** It replaces a document with the same id. */
  add(
    name: string,
    { pdf, ...rest }: Omit<DocumentRequest, 'pdf'> & { pdf?: Uint8Array },
  ): Promise<CollectedDocument> {
    const body = { ...rest, pdf: pdf && Buffer.from(pdf).toString('base64') };
    return this.transport.send('POST /v1/collections/:name/documents', { subject: name, body });
  }

  remove(name: string, id: string): Promise<Removed> {
    return this.transport.send('DELETE /v1/collections/:name/documents', {
      subject: name,
      query: { id },
    });
  }

  search(name: string, query: string, { limit }: { limit?: number } = {}): Promise<Found<Passage>> {
    return this.transport.send('POST /v1/collections/:name/search', {
      subject: name,
      body: { query, limit },
      waitSeconds: 240,
    });
  }
}
