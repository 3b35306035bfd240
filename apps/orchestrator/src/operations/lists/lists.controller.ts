import { CallerOf } from '@belay/access';
import { Serves } from '@belay/http';
import {
  type Caller,
  type Cancelled,
  type CancelRequest,
  type ListedRun,
  type Page,
  Run,
  type RunsQuery,
} from '@belay/messages';
import { Body, Controller, Query } from '@nestjs/common';
import { RunIndex } from '../../core/lists/run-index.ts';
import { Runs } from '../../core/runs/runs.ts';

/** Each loads a run's journal. */
const CANCELLED_AT_ONCE = 100;

function labelsOf(pairs: string[] = []): Record<string, string> {
  return Object.fromEntries(pairs.map((pair) => pair.split(/:(.*)/s, 2))) as Record<string, string>;
}

@Controller()
export class ListsController {
  constructor(
    private readonly index: RunIndex,
    private readonly runs: Runs,
  ) {}

  @Serves('GET /v1/runs')
  list(
    @CallerOf() caller: Caller,
    @Query() { status, label, ...query }: RunsQuery,
  ): Promise<Page<ListedRun>> {
    const possible = query.errorCode ? ['failed' as const] : Run.shape.status.options;
    return this.index.search(caller, {
      ...query,
      labels: labelsOf(label),
      statuses: status ? [status] : possible,
    });
  }

  @Serves('POST /v1/runs/cancel')
  async cancel(
    @CallerOf() caller: Caller,
    @Body() { status, ...search }: CancelRequest,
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
