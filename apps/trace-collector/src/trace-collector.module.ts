import { SpanExport } from '@belay/telemetry';
import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { TracesConsumer } from './traces.consumer.ts';
import { TracesController } from './traces.controller.ts';
import { Traces } from './traces.ts';

@Module({
  controllers: [TracesController, TracesConsumer],
  providers: [Traces, { provide: SpanExport, useFactory: () => SpanExport.fromEnvironment() }],
})
export class TraceCollectorModule implements OnApplicationShutdown {
  constructor(private readonly exporter: SpanExport) {}

  onApplicationShutdown(): Promise<void> {
    return this.exporter.close();
  }
}
