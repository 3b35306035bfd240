import { Config } from '@belay/config';
import { Module } from '@nestjs/common';
import { CollectionsController } from './collections/collections.controller.ts';
import { Collections } from './collections/collections.ts';
import { Embedder } from './embedding/embedder.ts';
import { embedderOf } from './embedding/embedder-of.ts';
import { Replies } from './embedding/replies.ts';
import { KnowledgeConsumer } from './knowledge.consumer.ts';
import { MemoriesController } from './memories/memories.controller.ts';
import { Memories } from './memories/memories.ts';
import { Keeper } from './corpora/keeper.ts';
import { Corpora } from './corpora/corpora.ts';
import { ToolCalls } from './tool-calls.ts';

@Module({
  controllers: [MemoriesController, CollectionsController, KnowledgeConsumer],
  providers: [
    Replies,
    { provide: Embedder, inject: [Config, Replies], useFactory: embedderOf },
    Corpora,
    Keeper,
    Memories,
    Collections,
    ToolCalls,
  ],
})
export class KnowledgeModule {}
