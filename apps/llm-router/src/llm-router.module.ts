import { Config } from '@belay/config';
import { type BeforeApplicationShutdown, Module } from '@nestjs/common';
import { ModelCalls } from './calls/model-calls.ts';
import { ModelsConsumer } from './calls/models.consumer.ts';
import { Models } from './chain/models.ts';
import { connectProviders } from './providers/connect.ts';

const DRAIN_MS = 15_000;

@Module({
  controllers: [ModelsConsumer],
  providers: [
    ModelCalls,
    {
      provide: Models,
      inject: [Config],
      useFactory: async (config: Config) => new Models(await connectProviders(config, process.env)),
    },
  ],
})
export class LlmRouterModule implements BeforeApplicationShutdown {
  constructor(private readonly calls: ModelCalls) {}

  beforeApplicationShutdown(): Promise<void> {
    return this.calls.drain(DRAIN_MS);
  }
}
