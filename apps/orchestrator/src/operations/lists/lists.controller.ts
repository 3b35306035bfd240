import { CallerOf, userFor } from '@belay/access';
import { Serves } from '@belay/http';
import {
  type Caller,
  type Cancelled,
  type CancelRequest,
  endUserOf,
  type ListedRun,
  type Page,
  Run,
  type RunCounts,
  type RunCountsQuery,
  type RunsQuery,
} from '@belay/messages';
import { Body, Controller, Query } from '@nestjs/common';
import { RunIndex } from '../../core/lists/run-index.ts';
import { Runs } from '../../core/runs/runs.ts';
import { refuseOthers } from '../../core/users/user-requests.ts';
import { listedForUser } from '../../core/users/user-view.ts';

/** Each loads a run's journal. */
const CANCELLED_AT_ONCE = 100;

const OF_USERS = ['agent', 'user', 'threadId', 'status', 'from', 'to', 'after', 'limit'];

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
  async list(@CallerOf() caller: Caller, @Query() given: RunsQuery): Promise<Page<ListedRun>> {
    const { status, label, ...query } = given;
    const isUser = endUserOf(caller) !== undefined;
    // A search would tell what the labels are.
    if (isUser) refuseOthers(given, OF_USERS);
    const possible = query.errorCode ? ['failed' as const] : Run.shape.status.options;
    const page = await this.index.search(caller, {
      ...query,
      user: userFor(caller, query.user),
      labels: labelsOf(label),
      statuses: status ? [status] : possible,
    });
    return isUser ? { ...page, items: page.items.map(listedForUser) } : page;
  }

  @Serves('GET /v1/run-counts')
  count(@CallerOf() caller: Caller, @Query() query: RunCountsQuery): Promise<RunCounts> {
    return this.index.counts(caller.tenant, query);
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
