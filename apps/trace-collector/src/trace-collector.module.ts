import { Signer } from '@belay/audit';
import { Store } from '@belay/store';
import { SpanExport } from '@belay/telemetry';
import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { Actions } from './audit/actions.ts';
import { AuditExport } from './audit/audit-export.ts';
import { AuditTrail } from './audit/audit-trail.ts';
import { AuditConsumer } from './audit/audit.consumer.ts';
import { AuditController } from './audit/audit.controller.ts';
import { Blocks } from './audit/blocks.ts';
import { Contents } from './audit/contents.ts';
import { loadSigner } from './audit/signing-key.ts';
import { TracesConsumer } from './traces/traces.consumer.ts';
import { TracesController } from './traces/traces.controller.ts';
import { Traces } from './traces/traces.ts';

@Module({
  controllers: [TracesController, TracesConsumer, AuditController, AuditConsumer],
  providers: [
    Traces,
    Blocks,
    Contents,
    AuditTrail,
    AuditExport,
    Actions,
    { provide: SpanExport, useFactory: () => SpanExport.fromEnvironment() },
    {
      provide: Signer,
      inject: [Store],
      useFactory: (store: Store) => loadSigner(store, process.env.BELAY_AUDIT_KEY_FILE),
    },
  ],
})
export class TraceCollectorModule implements OnApplicationShutdown {
  constructor(private readonly exporter: SpanExport) {}

  onApplicationShutdown(): Promise<void> {
    return this.exporter.close();
  }
}
