import { CallerOf } from '@belay/access';
import { idOf, Serves } from '@belay/http';
import {
  assemblePrompt,
  BelayError,
  type Caller,
  type ModelCallsQuery,
  type ModelCallSummary,
  type ModelRequest,
  type ModelRequestQuery,
  type Page,
  toPage,
} from '@belay/messages';
import { Store } from '@belay/store';
import { Controller, Param, Query } from '@nestjs/common';
import { happeningsOf } from '../../core/runs/happenings.ts';
import { Runs } from '../../core/runs/runs.ts';
import { sealedReaderOf } from '../../core/runs/sealed-reader.ts';
import { modelCallsIn, type PastModelCall } from './past-model-calls.ts';

/** No request is stored. Each is put together again from the run's state at that step. */
@Controller()
export class RequestsController {
  constructor(
    private readonly runs: Runs,
    private readonly store: Store,
  ) {}

  @Serves('GET /v1/runs/:id/model-calls')
  async list(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() { after, limit }: ModelCallsQuery,
  ): Promise<Page<ModelCallSummary>> {
    const found: ModelCallSummary[] = [];
    for await (const { summary } of this.callsOf(caller, id))
      if (summary.number > after && found.push(summary) > limit) break;
    return toPage(found, limit, ({ number }) => String(number));
  }

  @Serves('GET /v1/runs/:id/model-request')
  async get(
    @CallerOf() caller: Caller,
    @Param('id', idOf('run')) id: string,
    @Query() { call: number }: ModelRequestQuery,
  ): Promise<ModelRequest> {
    let last: PastModelCall | undefined;
    for await (last of this.callsOf(caller, id)) if (last.summary.number === number) break;
    if (!last) throw new BelayError('not_found', `The run "${id}" has called no model.`);
    const { summary, call, run } = last;
    if (number !== undefined && number !== summary.number)
      throw new BelayError(
        'not_found',
        `call: The run "${id}" has no model call ${number}. Give a number from 1 to ${summary.number}.`,
      );
    const entries = await assemblePrompt(sealedReaderOf(this.store.blobs, run), id, call);
    const { maxOutputTokens, withoutTools } = call;
    return { ...summary, prompt: { entries, maxOutputTokens, withoutTools } };
  }

  private async *callsOf(caller: Caller, id: string): AsyncGenerator<PastModelCall> {
    yield* modelCallsIn(happeningsOf(this.runs.journal, await this.runs.get(caller, id)));
  }
}
