import { seesAgent, TenantSettings } from '@belay/access';
import type { Incoming, Refusal } from '@belay/bus';
import {
  Durable,
  eraseRows,
  type Host,
  type Order,
  positionAt,
  RowStorage,
  serveAndErase,
} from '@belay/durable';
import { ApprovalStatus, BelayError } from '@belay/messages';
import type {
  Approval,
  ApprovalCommand,
  ApprovalsQuery,
  Bodies,
  Caller,
  Decision,
  Page,
} from '@belay/messages';
import { Allowance } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import { type ApprovalInput, approvalMachine } from './approval-machine.ts';
import { checkDecision } from './check-decision.ts';
import { matches } from './filter.ts';
import { type ApprovalRow, repeatsVote } from './state.ts';
import { type AskedRow, viewOf, wasAsked } from './view.ts';

const COUNTED_AT_ONCE = 1000;

type Index = 'status' | 'run' | 'team' | 'pending';

const isFor = (caller: Caller, row: ApprovalRow | undefined): row is AskedRow =>
  wasAsked(row) &&
  [row.subject, ...(row.subject.via ?? [])].some(({ agent }) => seesAgent(caller, agent));

const positionOf = ({ createdAt, id }: Pick<ApprovalRow, 'createdAt' | 'id'>): string =>
  positionAt(createdAt, id);

/** It ends where the first of the pages does, so that the next one misses nothing. */
function merged(pages: Page<ApprovalRow>[], limit: number, isReversed: boolean): Page<ApprovalRow> {
  const compare = (a: string, b: string): number => (a === b ? 0 : a < b !== isReversed ? -1 : 1);
  const [end = null] = pages.flatMap(({ next }) => next ?? []).sort(compare);
  const items = pages
    .flatMap((page) => page.items)
    .filter((row) => end === null || compare(positionOf(row), end) <= 0)
    .sort((a, b) => compare(positionOf(a), positionOf(b)));
  if (items.length <= limit) return { items, next: end };
  return { items: items.slice(0, limit), next: positionOf(items[limit - 1] as ApprovalRow) };
}

@Injectable()
export class Approvals {
  private readonly rows: RowStorage<ApprovalRow, Index>;
  private readonly host: Host<ApprovalRow, ApprovalInput, ApprovalRow>;

  constructor(
    private readonly durable: Durable,
    private readonly settings: TenantSettings,
  ) {
    this.rows = new RowStorage<ApprovalRow, Index>(durable.store, approvalMachine, {
      indexes: ['status', 'run', 'team', 'pending'],
      listing({ id, subject, createdAt, status, runId }) {
        const pending = status === 'pending' ? status : undefined;
        const [first] = subject?.via ?? [];
        const team = first && `${first.runId} ${status}`;
        const keys = { status, run: `${runId} ${status}`, team, pending };
        return { position: positionOf({ createdAt, id }), keys: subject ? keys : { run: runId } };
      },
    });
    this.host = durable.hostRows(approvalMachine, this.rows);
    durable.metrics.gauge('belay_pending_approvals', async () =>
      (await this.rows.count('pending')).map(({ tenant, rows }) => [{ tenant }, rows]),
    );
  }

  onCommands(batch: Incoming<Bodies['approvals']>[]): Promise<Refusal[]> {
    return serveAndErase<ApprovalCommand>(
      this.durable,
      batch,
      (commands) => this.serve(commands),
      (orders) => this.erase(orders),
    );
  }

  private serve(batch: Incoming<ApprovalCommand>[]): Promise<Refusal[]> {
    return this.host.consume(batch, ({ body, traceparent }) => ({
      id: body.id,
      input: { ...body, traceparent },
    }));
  }

  async list(caller: Caller, given: ApprovalsQuery): Promise<Page<Approval>> {
    const { status, runId, order, after, limit } = given;
    const statuses = status ? [status] : ApprovalStatus.options;
    const anyOf = runId ? statuses.map((one) => `${runId} ${one}`) : statuses;
    const indexes: Index[] = runId ? ['run', 'team'] : ['status'];
    const isReversed = order === 'newest';
    const query = { tenant: caller.tenant, anyOf, after, limit, isReversed };
    const wants = (row: ApprovalRow): boolean => isFor(caller, row) && matches(row, given);
    const pages = await Promise.all(
      indexes.map((index) => this.rows.search({ ...query, index }, wants)),
    );
    const { items, next } = merged(pages, limit, isReversed);
    return { items: items.filter(wasAsked).map(viewOf), next };
  }

  /** The index does not know whose they are, so a key that is held to some agents reads them. */
  async countPending(caller: Caller): Promise<number> {
    const { tenant, agents } = caller;
    if (!agents) return (await this.rows.count('pending', tenant))[0]?.rows ?? 0;
    let count = 0;
    for (let after: string | null = ''; after !== null;) {
      const page: Page<ApprovalRow> = await this.rows.search(
        { tenant, index: 'pending', anyOf: ['pending'], after, limit: COUNTED_AT_ONCE },
        (row) => isFor(caller, row),
      );
      [count, after] = [count + page.items.length, page.next];
    }
    return count;
  }

  /** A run's events name an approval a moment before it is here, so a reader may wait for it. */
  async get(caller: Caller, id: string, waitSeconds = 0, signal?: AbortSignal): Promise<Approval> {
    const { clock } = this.durable;
    const deadline = clock.steady() + waitSeconds * 1000;
    for (
      let pauseMs = 5;
      clock.steady() < deadline && !signal?.aborted;
      pauseMs = Math.min(2 * pauseMs, 1000)
    ) {
      if (await this.host.read({ tenant: caller.tenant, id })) break;
      await new Promise<void>((resume) => clock.after(pauseMs, resume));
    }
    return viewOf(await this.read(caller, id));
  }

  async decide(caller: Caller, id: string, decision: Decision): Promise<Approval> {
    const { tenant } = caller;
    let row = await this.read(caller, id);
    if (row.status === 'pending') {
      const required = await checkDecision(
        row,
        decision,
        (await this.settings.of(tenant)).policy.rules,
        this.durable.pool && new Allowance(this.durable.pool, tenant),
      );
      const { state, events } = await this.host.submit(
        { tenant, id },
        { type: 'vote', caller, decision, required },
      );
      // Others' votes in the same batch may have closed it since.
      const [afterVote] = events;
      row = state as AskedRow;
      if (row.status === 'pending' || (afterVote && afterVote.status !== 'expired'))
        return viewOf(row);
    }
    if (repeatsVote(row, caller.actor, decision)) return viewOf(row);
    const closedAs = row.decision ? `decided (${row.decision.decision})` : row.status;
    throw new BelayError(
      'conflict',
      `This approval is already ${closedAs}. Reload the run to see what it waits for.`,
    );
  }

  private async erase(orders: Order[]): Promise<void> {
    const found = orders.map(async (order) => {
      const { tenant, runId } = order;
      const anyOf = [runId, ...ApprovalStatus.options.map((status) => `${runId} ${status}`)];
      return { ...order, ids: await this.rows.idsOf(tenant, 'run', anyOf) };
    });
    await eraseRows(this.host, this.rows, await Promise.all(found));
  }

  private async read(caller: Caller, id: string): Promise<AskedRow> {
    const row = await this.host.read({ tenant: caller.tenant, id });
    if (isFor(caller, row)) return row;
    throw new BelayError('not_found', 'There is no such approval. Check its id.');
  }
}
