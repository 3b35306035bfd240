import { STALLED_MS, TenantSettings } from '@belay/access';
import type { Incoming, Refusal } from '@belay/bus';
import { Config } from '@belay/config';
import {
  Durable,
  eraseRows,
  type Host,
  positionAt,
  RowStorage,
  serveAndErase,
} from '@belay/durable';
import { Files, hasFiles } from '@belay/files';
import type { Bodies, Heartbeat, Leases, ToolCommand } from '@belay/messages';
import type { Key, Listing, RowQuery } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { type Lane, laneOf } from '../claims/interest.ts';
import { residenceOf } from '../residents/resident.ts';
import { mayGoOut } from './hand-out.ts';
import type { ReadReport } from './large-settles.ts';
import { isClaimedWith, type OpenCall, type Report, type ToolCall } from './state.ts';
import { type Facts, toolCallMachine, type ToolInput } from './tool-call-machine.ts';

type Index = 'queue' | 'lane' | 'residence' | 'claim';

export type Arrival = Key & { lane: Lane };

function listing(call: ToolCall): Listing<Index> | undefined {
  if (call.outcome) return undefined;
  const { phase } = call;
  const residence = residenceOf(call.job);
  const isForWorkers = phase.at === 'queued' && !residence;
  return {
    position: positionAt(call.createdAt, call.id),
    keys: {
      queue: isForWorkers ? call.job.tool : undefined,
      lane: isForWorkers ? JSON.stringify(laneOf(call.job, call.declined)) : undefined,
      residence: phase.at === 'queued' ? residence : undefined,
      claim: phase.at === 'claimed' ? phase.claimId : undefined,
    },
  };
}

@Injectable()
export class ToolCalls {
  readonly rows: RowStorage<ToolCall, Index>;
  readonly host: Host<ToolCall, ToolInput, ToolCall, Facts>;
  /** Hears of calls for workers before they are written, so that a claim can share the write. */
  onArrivals: (calls: Arrival[]) => void = () => undefined;
  /** May keep them back for a worker that is about to ask. */
  beforeArrivals: (calls: Arrival[]) => Promise<void> | undefined = () => undefined;
  private cutOffAt: number;

  constructor(
    private readonly durable: Durable,
    config: Config,
    private readonly settings: TenantSettings,
  ) {
    const machine = toolCallMachine(Math.ceil(config.unclaimedAfterSeconds * 1000));
    this.rows = new RowStorage(durable.store, machine, {
      indexes: ['queue', 'lane', 'residence', 'claim'],
      listing,
    });
    this.cutOffAt = durable.clock.now();
    this.host = durable.hostRows(machine, this.rows, async (tenant) => ({
      ...(await settings.of(tenant)),
      cutOffAt: this.cutOffAt,
      skipsGrace: config.isStandIn,
    }));
    durable.metrics.gauge('belay_unclaimed_calls', async () =>
      (await this.rows.count('queue')).map(({ tenant, value: tool, rows }) => [
        { tenant, tool },
        rows,
      ]),
    );
  }

  /** Workers cannot reach tool-runner now, whatever they try. */
  noteCutOff(): void {
    this.cutOffAt = this.durable.clock.now();
  }

  onCommands(batch: Incoming<Bodies['tools']>[]): Promise<Refusal[]> {
    return serveAndErase<ToolCommand>(
      this.durable,
      batch,
      (commands) => this.serve(commands),
      (orders) => eraseRows(this.host, this.rows, orders),
    );
  }

  private async serve(batch: Incoming<ToolCommand>[]): Promise<Refusal[]> {
    const arrivals = batch.flatMap(({ tenant, body }) =>
      body.type === 'tool.run' && !residenceOf(body.job) && !body.job.isForClient
        ? { tenant, id: body.id, lane: laneOf(body.job) }
        : [],
    );
    if (arrivals.length === batch.length) await this.beforeArrivals(arrivals);
    const served = this.host.consume(batch, ({ body, traceparent }) => ({
      id: body.type === 'approval.closed' ? body.callId : body.id,
      input: { ...body, traceparent },
    }));
    this.onArrivals(arrivals);
    return served;
  }

  /** Calls to claim. Other replicas wrote most, so the host learns them, and a claim needs no read of its own. */
  async queued(query: RowQuery<Index>): Promise<OpenCall[]> {
    const found = await this.rows.findStored(query);
    for (const { key, stored } of found) this.host.learn(key, stored);
    return found.map(({ stored }) => stored.state as OpenCall);
  }

  /** A write that failed may have landed, under a lease that no worker will hear of. */
  async claim(key: Key, input: ToolInput & { type: 'claim' }): ReturnType<typeof this.host.submit> {
    try {
      return await this.host.submit(key, input);
    } catch (error) {
      this.release(key, input.lease);
      throw error;
    }
  }

  /**
   * Of the calls that were claimed from `since` on, those that may go out. A write that stalls can
   * outlive a pause, a cancel or a new rule, so the others are taken back.
   */
  async confirmed(tenant: string, calls: OpenCall[], since: number): Promise<OpenCall[]> {
    if (calls.length === 0) return calls;
    let kept: OpenCall[] = [];
    try {
      return (kept = await this.stillFree(tenant, calls, since));
    } finally {
      for (const call of calls)
        if (!kept.includes(call)) this.release({ tenant, id: call.id }, call.lease ?? '');
    }
  }

  private async stillFree(tenant: string, calls: OpenCall[], since: number): Promise<OpenCall[]> {
    const hasStalled = this.durable.clock.steady() - since >= STALLED_MS;
    const latest = hasStalled ? await this.rows.get(calls) : calls;
    const settings = hasStalled && (await this.settings.current(tenant));
    const mayGo = (call: ToolCall | undefined, lease = ''): boolean =>
      isClaimedWith(call, lease) && (settings ? mayGoOut(call, settings) : !call.isWithdrawn);
    return calls.filter(({ lease }, i) => mayGo(latest[i], lease));
  }

  /** If this process stops first, the lease lapses. */
  private release(key: Key, lease: string): void {
    this.host.insist(key, { type: 'release', lease }).catch(() => undefined);
  }

  async heartbeat(tenant: string, { items }: Heartbeat): Promise<Leases> {
    const answers = items.map(async ({ id, lease, progress }) => {
      const { state } = await this.host.submit(
        { tenant, id },
        { type: 'heartbeat', lease, progress },
      );
      return { id, held: isClaimedWith(state, lease) && !state.isWithdrawn };
    });
    return { items: await Promise.all(answers) };
  }

  async settle(tenant: string, { items }: { items: ReadReport[] }): Promise<Leases> {
    const answers = items.map(async (given) => {
      const { id, lease } = given;
      const isLarge = given.stored ?? hasFiles(given.result);
      const settlement = isLarge ? await this.withBlobsStored(tenant, given) : given;
      const { state } = await this.host.submit({ tenant, id }, { type: 'settle', settlement });
      const isLater =
        state && !state.outcome && state.phase.at === 'later' && state.lease === lease;
      return { id, held: Boolean(isLater || state?.settled.includes(lease)) };
    });
    return { items: await Promise.all(answers) };
  }

  /** So that no row, message or journal holds the bytes of files or of a large result. The effect has happened, so a bad file fails nothing. */
  private async withBlobsStored(
    tenant: string,
    { text = '', ...settlement }: ReadReport,
  ): Promise<Report> {
    const { blobs } = this.durable.store;
    const call = await this.host.read({ tenant, id: settlement.id });
    if (!call || call.outcome || call.lease !== settlement.lease) return settlement;
    if (settlement.stored) {
      await blobs.put([{ tenant, owner: call.runId, hash: settlement.stored.hash, text }]);
      return settlement;
    }
    const { value } = await new Files(blobs).take(tenant, call.runId, settlement.result);
    return { ...settlement, result: value };
  }
}
