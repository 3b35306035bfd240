import { Readable } from 'node:stream';
import { CallerOf, Tenant } from '@belay/access';
import { Signer } from '@belay/audit';
import { asCsvFile, wantsCsv, Serves } from '@belay/http';
import type {
  ActionsQuery,
  AuditQuery,
  AuditRecord,
  Caller,
  Erasure,
  ExportQuery,
  Page,
} from '@belay/messages';
import { Body, Controller, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Actions } from './actions.ts';
import { AuditExport } from './audit-export.ts';
import { AuditTrail } from './audit-trail.ts';
import { Contents } from './contents.ts';

@Controller()
export class AuditController {
  constructor(
    private readonly trail: AuditTrail,
    private readonly contents: Contents,
    private readonly actions: Actions,
    private readonly exports: AuditExport,
    private readonly signer: Signer,
  ) {}

  @Serves('GET /v1/audit')
  list(@Tenant() tenant: string, @Query() query: AuditQuery): Promise<Page<AuditRecord>> {
    return this.contents.list(tenant, query);
  }

  @Serves('GET /v1/audit/actions')
  async listActions(
    @Tenant() tenant: string,
    @Query() query: ActionsQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await (wantsCsv(reply, query.format)
      ? asCsvFile(reply, 'actions').send(Readable.from(this.actions.asCsv(tenant, query)))
      : reply.send(await this.actions.list(tenant, query)));
  }

  @Serves('GET /v1/audit/export')
  async export(
    @Tenant() tenant: string,
    @Query() { after }: ExportQuery,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    await reply.type('application/x-ndjson').send(Readable.from(this.exports.from(tenant, after)));
  }

  @Serves('GET /v1/audit/key')
  key(): { publicKey: string } {
    return { publicKey: this.signer.publicKey };
  }

  @Serves('POST /v1/audit/erase')
  async erase(
    @CallerOf() { tenant, actor }: Caller,
    @Body() { runId }: Erasure,
  ): Promise<{ erased: number }> {
    return { erased: await this.trail.erase(tenant, [{ runId, actor }]) };
  }
}
