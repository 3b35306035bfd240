import { Tenant } from '@belay/access';
import { idOf, parsed } from '@belay/http';
import {
  CollectionDefinition,
  DocumentQuery,
  DocumentRequest,
  ListQuery,
  SearchRequest,
} from '@belay/messages';
import type { CollectedDocument, Collection, Found, Page, Passage, Removed } from '@belay/messages';
import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put, Query } from '@nestjs/common';
import { payerOf } from '../corpora/keeper.ts';
import { labelOfCollection } from '../corpora/corpora.ts';
import { Collections } from './collections.ts';

const Name = (): ParameterDecorator => Param('name', idOf('collection'));

@Controller('v1/collections')
export class CollectionsController {
  constructor(private readonly collections: Collections) {}

  @Get()
  list(
    @Tenant() tenant: string,
    @Query(parsed(ListQuery)) query: ListQuery,
  ): Promise<Page<Collection>> {
    return this.collections.list(tenant, query);
  }

  @Put(':name')
  save(
    @Tenant() tenant: string,
    @Name() name: string,
    @Body(parsed(CollectionDefinition)) definition: CollectionDefinition,
  ): Promise<Collection> {
    return this.collections.save(tenant, name, definition);
  }

  @Get(':name')
  get(@Tenant() tenant: string, @Name() name: string): Promise<Collection> {
    return this.collections.get(tenant, name);
  }

  @Delete(':name')
  delete(@Tenant() tenant: string, @Name() name: string): Promise<Removed> {
    return this.collections.delete(tenant, name);
  }

  @Post(':name/documents')
  @HttpCode(200)
  add(
    @Tenant() tenant: string,
    @Name() name: string,
    @Body(parsed(DocumentRequest)) document: DocumentRequest,
  ): Promise<CollectedDocument> {
    return this.collections.add(tenant, name, document);
  }

  @Get(':name/documents')
  documents(
    @Tenant() tenant: string,
    @Name() name: string,
    @Query(parsed(ListQuery)) query: ListQuery,
  ): Promise<Page<CollectedDocument>> {
    return this.collections.documents(tenant, name, query);
  }

  @Delete(':name/documents')
  remove(
    @Tenant() tenant: string,
    @Name() name: string,
    @Query(parsed(DocumentQuery)) { id }: { id: string },
  ): Promise<Removed> {
    return this.collections.remove(tenant, name, id);
  }

  @Post(':name/search')
  @HttpCode(200)
  search(
    @Tenant() tenant: string,
    @Name() name: string,
    @Body(parsed(SearchRequest)) { query, limit }: Required<SearchRequest>,
  ): Promise<Found<Passage>> {
    return this.collections.search(payerOf(tenant, labelOfCollection(name)), [name], query, limit);
  }
}
