import { Config } from '@belay/config';
import { type BeforeApplicationShutdown, Inject, Module } from '@nestjs/common';
import { Breakers } from './breaker/breakers.ts';
import { LiveText } from './calls/live-text.ts';
import { ModelCalls } from './calls/model-calls.ts';
import { ModelsConsumer } from './calls/models.consumer.ts';
import { Chain } from './chain/chain.ts';
import { ModelsController } from './health/models.controller.ts';
import { Retirements } from './health/retirements.ts';
import { BodiesController } from './providers/bodies.controller.ts';
import { Providers } from './providers/providers.ts';
import { ModelQueues } from './queue/model-queues.ts';

@Module({
  controllers: [ModelsConsumer, ModelsController, BodiesController],
  providers: [
    ModelCalls,
    Chain,
    Breakers,
    ModelQueues,
    LiveText,
    Retirements,
    {
      provide: Providers,
      inject: [Config, { token: 'standInModels', optional: true }],
      useFactory: (config: Config, standIns?: Providers) =>
        standIns ?? Providers.connect(config, process.env),
    },
  ],
})
export class LlmRouterModule implements BeforeApplicationShutdown {
  constructor(
    private readonly calls: ModelCalls,
    private readonly queues: ModelQueues,
    @Inject('drainMs') private readonly drainMs: number,
  ) {}

  beforeApplicationShutdown(): Promise<void> {
    this.queues.close();
    return this.calls.drain(this.drainMs);
  }
}
