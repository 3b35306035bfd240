import { CallerOf } from '@belay/access';
import { Consume, type Incoming, type Refusal } from '@belay/bus';
import { idOf, Serves } from '@belay/http';
import type {
  Batch,
  BatchesQuery,
  BatchInputs,
  BatchRequest,
  BatchResult,
  BatchResultsQuery,
  BatchRetry,
  Bodies,
  Caller,
  Page,
} from '@belay/messages';
import { Body, Controller, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { BatchDriver } from './batch-driver.ts';
import { BatchErasures } from './batch-erasures.ts';
import { Batches } from './batches.ts';

const BatchId = (): ParameterDecorator => Param('id', idOf('batch'));

@Controller()
export class BatchesController {
  constructor(
    private readonly batches: Batches,
    private readonly driver: BatchDriver,
    private readonly erasures: BatchErasures,
  ) {}

  @Serves('POST /v1/batches')
  async start(
    @CallerOf() caller: Caller,
    @Body() request: BatchRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Batch> {
    const { batch, isNew } = await this.batches.start(caller, request);
    reply.status(isNew ? 201 : 200);
    return batch;
  }

  @Serves('GET /v1/batches')
  list(@CallerOf() caller: Caller, @Query() query: BatchesQuery): Promise<Page<Batch>> {
    return this.batches.list(caller, query);
  }

  @Serves('GET /v1/batches/:id')
  get(@CallerOf() caller: Caller, @BatchId() id: string): Promise<Batch> {
    return this.batches.get(caller, id);
  }

  @Serves('POST /v1/batches/:id/inputs')
  add(
    @CallerOf() caller: Caller,
    @BatchId() id: string,
    @Body() page: BatchInputs,
  ): Promise<Batch> {
    return this.batches.add(caller, id, page);
  }

  @Serves('GET /v1/batches/:id/results')
  results(
    @CallerOf() caller: Caller,
    @BatchId() id: string,
    @Query() query: BatchResultsQuery,
  ): Promise<Page<BatchResult>> {
    return this.batches.results(caller, id, query);
  }

  @Serves('POST /v1/batches/:id/retry')
  retry(
    @CallerOf() caller: Caller,
    @BatchId() id: string,
    @Body() request: BatchRetry = {},
  ): Promise<Batch> {
    return this.batches.retry(caller, id, request);
  }

  @Serves('POST /v1/batches/:id/cancel')
  cancel(@CallerOf() caller: Caller, @BatchId() id: string): Promise<Batch> {
    return this.batches.cancel(caller, id);
  }

  @Serves('DELETE /v1/batches/:id')
  erase(@CallerOf() caller: Caller, @BatchId() id: string): Promise<Batch> {
    return this.batches.erase(caller, id);
  }

  @Consume('batches')
  onDue(messages: Incoming<Bodies['batches']>[]): Promise<Refusal[]> {
    return this.driver.onDue(messages, (key, batch) => this.erasures.advance(key, batch));
  }
}
