import { Durable } from '@belay/durable';
import { MAX_SETTLE_BYTES, messageOf, parseJson } from '@belay/messages';
import { traceparentOf } from '@belay/telemetry';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import pTimeout from 'p-timeout';
import { tokenOf } from '../calls/later-results.ts';
import { spanPlaceOf } from '../calls/owed.ts';
import { isClaimedWith, type OpenCall } from '../calls/state.ts';
import { ToolCalls } from '../calls/tool-calls.ts';
import { HttpTools } from '../http/http-tools.ts';
import { McpServers } from '../mcp/mcp-servers.ts';
import { Skills } from '../skills/skills.ts';
import { pause } from './pause.ts';
import { type Done, type Resident, residenceOf } from './resident.ts';

/** For calls that a replica queued and did not live to claim. */
const LOOK_EVERY_MS = 2000;
const BEATS_IN_A_LEASE = 4;
const SETTLE_TRIES = 150;
const SETTLE_PAUSE_MS = 2000;

interface Queue {
  name: string;
  resident: Resident;
  /** Those that may have calls here. They take turns. */
  tenants: Set<string>;
  running: number;
  isClaiming: boolean;
}

/** As a worker's settle is read, so that what is stored can be read again. */
function withinLimits(done: Done): Done {
  try {
    const json = JSON.stringify(done);
    if (Buffer.byteLength(json) > MAX_SETTLE_BYTES) throw new Error('It has over 32 MB.');
    return parseJson(json, 'quote') as Done;
  } catch (error) {
    return { result: `The call ran, but its result cannot be kept. ${messageOf(error)}` };
  }
}

/** Claims, renews and settles the residents' calls by the same rules as any worker. */
@Injectable()
export class ResidentWorker implements OnModuleInit {
  private readonly queues = new Map<string, Queue>();
  private readonly running = new Map<
    string,
    { controller: AbortController; served: Promise<void> }
  >();
  private isStopping = false;

  constructor(
    private readonly durable: Durable,
    private readonly calls: ToolCalls,
    private readonly mcp: McpServers,
    private readonly http: HttpTools,
    private readonly skills: Skills,
  ) {}

  onModuleInit(): void {
    this.calls.host.watch((call) => {
      const name = !call.outcome && call.phase.at === 'queued' && residenceOf(call.job);
      if (name) this.wake(name, call.tenant);
      // Another replica's withdrawal shows at the next heartbeat.
      if (!call.outcome && call.isWithdrawn) this.running.get(call.lease ?? '')?.controller.abort();
    });
    this.durable.every(LOOK_EVERY_MS, 'looking for calls to serve', async () => {
      for (const { tenant, value } of await this.calls.rows.count('residence'))
        this.wake(value, tenant);
    });
  }

  async drain(ms: number): Promise<void> {
    this.isStopping = true;
    const all = Promise.all([...this.running.values()].map(({ served }) => served));
    if (!this.durable.isStopped())
      await pTimeout(all, { milliseconds: Math.max(1, ms), message: false });
    for (const { controller } of this.running.values()) controller.abort();
  }

  private residentOf(queue: string): Resident {
    const [kind, server = ''] = queue.split('/');
    return kind === 'skills'
      ? this.skills
      : (kind === 'http' ? this.http : this.mcp).residentOf(server);
  }

  private wake(name: string, tenant: string): void {
    const queue = this.queues.get(name) ?? {
      name,
      tenants: new Set<string>(),
      running: 0,
      isClaiming: false,
      resident: this.residentOf(name),
    };
    this.queues.set(name, queue);
    queue.tenants.add(tenant);
    void this.fill(queue);
  }

  private async fill(queue: Queue): Promise<void> {
    if (queue.isClaiming) return;
    queue.isClaiming = true;
    try {
      for (const tenant of queue.tenants) {
        const limit = queue.resident.maxConcurrent - queue.running;
        if (limit === 0 || this.isStopping) break;
        queue.tenants.delete(tenant);
        const found = await this.calls.queued({
          tenant,
          index: 'residence',
          anyOf: [queue.name],
          limit,
        });
        const claims = found.map(({ id }) => this.claim(queue, tenant, id));
        // After a failure too, or the next fill would not count the claims that are still being written.
        await Promise.allSettled(claims);
        await Promise.all(claims);
        if (found.length === limit) queue.tenants.add(tenant);
      }
    } catch (err) {
      if (!this.isStopping) this.durable.log.warn({ err }, `claiming for ${queue.name} failed`);
    } finally {
      queue.isClaiming = false;
    }
  }

  private async claim(queue: Queue, tenant: string, id: string): Promise<void> {
    const lease = this.durable.clock.token();
    const since = this.durable.clock.steady();
    const { state } = await this.calls.claim({ tenant, id }, { type: 'claim', lease });
    if (!isClaimedWith(state, lease)) return;
    if ((await this.calls.confirmed(tenant, [state], since)).length === 0) return;
    const controller = new AbortController();
    queue.running++;
    const served = this.serve(queue.resident, state, lease, controller).finally(() => {
      this.running.delete(lease);
      queue.running--;
      void this.fill(queue);
    });
    this.running.set(lease, { controller, served });
  }

  private async serve(
    resident: Resident,
    call: OpenCall,
    lease: string,
    controller: AbortController,
  ): Promise<void> {
    const { tenant, id, runId, job, attempts } = call;
    const stopBeats = this.renew(call, lease, controller);
    const done = await resident
      .perform({
        tenant,
        runId,
        job,
        signal: controller.signal,
        traceparent: traceparentOf(spanPlaceOf(call)),
        token: tokenOf(call),
        isInDoubt: attempts > 1 && !job.readOnly,
      })
      .then(withinLimits, (error) => ({
        error: { message: messageOf(error), outcomeUnknown: true },
      }));
    for (let tries = 1; ; tries++) {
      try {
        await this.calls.settle(tenant, { items: [{ id, lease, ...done }] });
        break;
      } catch (err) {
        if (tries === SETTLE_TRIES || this.durable.isStopped()) {
          this.durable.log.warn({ err }, `settling ${job.tool} failed`);
          break;
        }
        await pause(this.durable.clock, SETTLE_PAUSE_MS);
      }
    }
    stopBeats();
  }

  /** Keeps the lease until the function that it gives is called, and aborts the call if it is lost. */
  private renew(
    { tenant, id, job }: OpenCall,
    lease: string,
    controller: AbortController,
  ): () => void {
    const { clock } = this.durable;
    const everyMs = (job.leaseSeconds * 1000) / BEATS_IN_A_LEASE;
    const beat = (): void => {
      if (this.durable.isStopped()) return;
      cancel = clock.after(everyMs, beat);
      this.calls.heartbeat(tenant, { items: [{ id, lease }] }).then(
        ({ items }) => items[0]?.held || controller.abort(),
        () => undefined,
      );
    };
    let cancel = clock.after(everyMs, beat);
    return () => cancel();
  }
}
