import { Tenant } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import type {
  CollectedDocument,
  Collection,
  CollectionDefinition,
  DocumentRequest,
  Found,
  ListQuery,
  Page,
  Passage,
  Removed,
  SearchRequest,
} from '@belay/messages';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { payerOf } from '../corpora/keeper.ts';
import { labelOfCollection } from '../corpora/corpora.ts';
import { Collections } from './collections.ts';

const Name = (): ParameterDecorator => Param('name', idOf('collection'));

@Controller()
export class CollectionsController {
  constructor(private readonly collections: Collections) {}

  @Serves('GET /v1/collections')
  list(@Tenant() tenant: string, @Query() query: ListQuery): Promise<Page<Collection>> {
    return this.collections.list(tenant, query);
  }

  @Serves('PUT /v1/collections/:name')
  save(
    @Tenant() tenant: string,
    @Name() name: string,
    @Body() definition: CollectionDefinition,
  ): Promise<Collection> {
    return this.collections.save(tenant, name, definition);
  }

  @Serves('GET /v1/collections/:name')
  get(@Tenant() tenant: string, @Name() name: string): Promise<Collection> {
    return this.collections.get(tenant, name);
  }

  @Serves('DELETE /v1/collections/:name')
  delete(@Tenant() tenant: string, @Name() name: string): Promise<Removed> {
    return this.collections.delete(tenant, name);
  }

  @Serves('POST /v1/collections/:name/documents')
  add(
    @Tenant() tenant: string,
    @Name() name: string,
    @Body() document: DocumentRequest,
  ): Promise<CollectedDocument> {
    return this.collections.add(tenant, name, document);
  }

  @Serves('GET /v1/collections/:name/documents')
  documents(
    @Tenant() tenant: string,
    @Name() name: string,
    @Query() query: ListQuery,
  ): Promise<Page<CollectedDocument>> {
    return this.collections.documents(tenant, name, query);
  }

  @Serves('DELETE /v1/collections/:name/documents')
  remove(
    @Tenant() tenant: string,
    @Name() name: string,
    @Query() { id }: { id: string },
  ): Promise<Removed> {
    return this.collections.remove(tenant, name, id);
  }

  @Serves('POST /v1/collections/:name/search')
  search(
    @Tenant() tenant: string,
    @Name() name: string,
    @Body() { query, limit }: Required<SearchRequest>,
  ): Promise<Found<Passage>> {
    return this.collections.search(payerOf(tenant, labelOfCollection(name)), [name], query, limit);
  }
}
