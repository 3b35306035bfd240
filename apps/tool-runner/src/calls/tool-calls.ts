import { type Settings, TenantSettings } from '@belay/access';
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
import type { Bodies, Heartbeat, Leases, Settle, Settlement, ToolCommand } from '@belay/messages';
import type { Key, Listing, RowQuery } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { residenceOf } from '../residents/resident.ts';
import { isClaimedWith, type ToolCall } from './state.ts';
import { toolCallMachine, type ToolInput } from './tool-call-machine.ts';

type Index = 'queue' | 'residence' | 'claim';

export type Arrival = Key & { tool: string };

function listing(call: ToolCall): Listing<Index> | undefined {
  if (call.outcome) return undefined;
  const { phase } = call;
  const residence = residenceOf(call.job);
  return {
    position: positionAt(call.createdAt, call.id),
    keys: {
      queue: phase.at === 'queued' && !residence ? call.job.tool : undefined,
      residence: phase.at === 'queued' ? residence : undefined,
      claim: phase.at === 'claimed' ? phase.claimId : undefined,
    },
  };
}

@Injectable()
export class ToolCalls {
  readonly rows: RowStorage<ToolCall, Index>;
  readonly host: Host<ToolCall, ToolInput, ToolCall, Settings>;
  /** Hears of calls for workers before they are written, so that a claim can share the write. */
  onArrivals: (calls: Arrival[]) => void = () => undefined;

  constructor(
    private readonly durable: Durable,
    config: Config,
    settings: TenantSettings,
  ) {
    const machine = toolCallMachine(Math.ceil(config.unclaimedAfterSeconds * 1000));
    this.rows = new RowStorage(durable.store, machine, {
      indexes: ['queue', 'residence', 'claim'],
      listing,
    });
    this.host = durable.hostRows(machine, this.rows, settings.of);
    durable.metrics.gauge('belay_unclaimed_calls', async () =>
      (await this.rows.count('queue')).map(({ tenant, value: tool, rows }) => [
        { tenant, tool },
        rows,
      ]),
    );
  }

  onCommands(batch: Incoming<Bodies['tools']>[]): Promise<Refusal[]> {
    return serveAndErase<ToolCommand>(
      this.durable,
      batch,
      (commands) => this.serve(commands),
      (orders) => eraseRows(this.host, this.rows, orders),
    );
  }

  private serve(batch: Incoming<ToolCommand>[]): Promise<Refusal[]> {
    const served = this.host.consume(batch, ({ body, traceparent }) => ({
      id: body.type === 'approval.closed' ? body.callId : body.id,
      input: { ...body, traceparent },
    }));
    this.onArrivals(
      batch.flatMap(({ tenant, body }) =>
        body.type === 'tool.run' && !residenceOf(body.job)
          ? { tenant, id: body.id, tool: body.job.tool }
          : [],
      ),
    );
    return served;
  }

  /** The ids of calls to claim. Other replicas wrote most, so the host learns them, and a claim needs no read of its own. */
  async queued(query: RowQuery<Index>): Promise<string[]> {
    const found = await this.rows.findStored(query);
    for (const { key, stored } of found) this.host.learn(key, stored);
    return found.map(({ key }) => key.id);
  }

  async heartbeat(tenant: string, { items }: Heartbeat): Promise<Leases> {
    const answers = items.map(async ({ id, lease }) => {
      const { state } = await this.host.submit({ tenant, id }, { type: 'heartbeat', lease });
      return { id, held: isClaimedWith(state, lease) && !state.isWithdrawn };
    });
    return { items: await Promise.all(answers) };
  }

  async settle(tenant: string, { items }: Settle): Promise<Leases> {
    const answers = items.map(async (given) => {
      const { id, lease } = given;
      const settlement = hasFiles(given.result) ? await this.withFilesStored(tenant, given) : given;
      const { state } = await this.host.submit({ tenant, id }, { type: 'settle', settlement });
      return { id, held: state?.settled.includes(lease) ?? false };
    });
    return { items: await Promise.all(answers) };
  }

  /** So that no row, message or journal holds their bytes. The effect has happened, so a bad file fails nothing. */
  private async withFilesStored(tenant: string, settlement: Settlement): Promise<Settlement> {
    const call = await this.host.read({ tenant, id: settlement.id });
    if (!call || call.outcome || call.lease !== settlement.lease) return settlement;
    const { value } = await new Files(this.durable.store.blobs).take(
      tenant,
      call.runId,
      settlement.result,
    );
    return { ...settlement, result: value };
  }
}
