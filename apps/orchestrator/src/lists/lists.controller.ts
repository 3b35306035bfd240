import { CallerOf } from '@belay/access';
import { parsed } from '@belay/http';
import { CancelRequest, Run, RunsQuery } from '@belay/messages';
import type { Caller, Cancelled, ListedRun, Page } from '@belay/messages';
import { Body, Controller, Get, HttpCode, Post, Query } from '@nestjs/common';
import { Runs } from '../runs/runs.ts';
import { RunIndex } from './run-index.ts';

/** Each loads a run's journal. */
const CANCELLED_AT_ONCE = 100;

function labelsOf(pairs: string[] = []): Record<string, string> {
  return Object.fromEntries(pairs.map((pair) => pair.split(/:(.*)/s, 2))) as Record<string, string>;
}

@Controller('v1/runs')
export class ListsController {
  constructor(
    private readonly index: RunIndex,
    private readonly runs: Runs,
  ) {}

  @Get()
  list(
    @CallerOf() caller: Caller,
    @Query(parsed(RunsQuery)) { status, label, ...query }: RunsQuery,
  ): Promise<Page<ListedRun>> {
    const possible = query.errorCode ? ['failed' as const] : Run.shape.status.options;
    return this.index.search(caller, {
      ...query,
      labels: labelsOf(label),
      statuses: status ? [status] : possible,
    });
  }

  @Post('cancel')
  @HttpCode(200)
  async cancel(
    @CallerOf() caller: Caller,
    @Body(parsed(CancelRequest)) { status, ...search }: CancelRequest,
  ): Promise<Cancelled> {
    if (search.after === undefined) await this.index.catchUp();
    const found = await this.index.search(caller, {
      ...search,
      statuses: status ? [status] : ['running', 'waiting'],
    });
    const items: Cancelled['items'] = [];
    while (found.items.length > 0) {
      const some = found.items.splice(0, CANCELLED_AT_ONCE);
      for (const run of await Promise.all(some.map(({ id }) => this.runs.cancel(caller, id))))
        if ((run.ending ?? run.stopping)?.status === 'cancelled') items.push({ id: run.id });
    }
    return { items, next: found.next };
  }
}
