import { Durable } from '@belay/durable';
import { type Claim, type ClaimedCall, MAX_WORKER_BATCH } from '@belay/messages';
import { Batcher, digest } from '@belay/store';
import { traceparentOf } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';
import { tokenOf } from '../calls/later-results.ts';
import { spanPlaceOf } from '../calls/owed.ts';
import { isClaimedWith, type OpenCall } from '../calls/state.ts';
import type { ToolInput } from '../calls/tool-call-machine.ts';
import { type Arrival, ToolCalls } from '../calls/tool-calls.ts';
import { EmptyQueues } from './empty-queues.ts';
import { findCalls } from './find-calls.ts';
import { type Interest, laneOf, patienceFor } from './interest.ts';

interface Claimant {
  tenant: string;
  interest: Interest;
  /** The same for those who want the same calls. */
  queue: string;
  max: number;
  waitSeconds: number;
  claimId: string | undefined;
  signal: AbortSignal | undefined;
  got: OpenCall[];
  /** When the first of its writes began. */
  since?: number;
}

/** A worker that has found the queue empty, and waits. */
interface WaitingWorker extends Claimant {
  claims: Promise<void>[];
  onDealt(): void;
}

function claimantOf(tenant: string, claim: Claim & Interest, signal?: AbortSignal): Claimant {
  const { max, waitSeconds, claimId, ...interest } = claim;
  // With the tools in it, an id cannot fetch the leases of a worker that serves others.
  const id = claimId && digest(JSON.stringify([claimId, interest.tools.toSorted()]));
  const queue = JSON.stringify(interest);
  return { tenant, interest, queue, max, waitSeconds, claimId: id, signal, got: [] };
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items)
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()];
}

/** Fails only once all have ended, so that no lease is granted after its request was answered. */
async function all(work: Promise<void>[]): Promise<void> {
  for (const result of await Promise.allSettled(work))
    if (result.status === 'rejected') throw result.reason;
}

/** Deals queued calls out to workers. Those who ask together share a query, and do not race. */
@Injectable()
export class Claims {
  private readonly empty: EmptyQueues;
  private readonly batcher: Batcher<Claimant>;
  /** By tenant, and then by claim id if there is one. */
  private readonly waitingWorkers = new Map<string, Map<unknown, WaitingWorker>>();

  constructor(
    private readonly durable: Durable,
    private readonly calls: ToolCalls,
  ) {
    this.empty = new EmptyQueues(durable.clock);
    this.batcher = new Batcher(
      (claimants) => this.serve(claimants),
      // Never at once, since a look at an empty queue may wait for no I/O.
      (task) => durable.clock.soon(task),
    );
    calls.onArrivals = (arrivals) => this.dealAtOnce(arrivals);
  }

  /** On any replica. */
  noteQueued(tenant: string): void {
    this.empty.forget(tenant);
  }

  /** One look at the queue. Nothing is dealt to a worker whose `signal` has aborted. */
  async take(
    tenant: string,
    claim: Claim & Interest,
    signal?: AbortSignal,
  ): Promise<ClaimedCall[]> {
    const claimant = claimantOf(tenant, claim, signal);
    // A lease that is granted must reach its worker, whatever else fails in the batch.
    await this.batcher
      .add(claimant)
      .catch((error) => claimant.got.length > 0 || Promise.reject(error));
    return this.handOut(claimant);
  }

  /** Takes what arrives at this replica before `until` resolves. It ends early once it has been dealt any. */
  async standBy(
    tenant: string,
    claim: Claim & Interest,
    signal: AbortSignal,
    until: Promise<unknown>,
  ): Promise<ClaimedCall[]> {
    const claimant: WaitingWorker = {
      ...claimantOf(tenant, claim, signal),
      claims: [],
      onDealt: () => undefined,
    };
    const ofTenant = this.waitingWorkers.get(tenant) ?? new Map();
    const key = claimant.claimId ?? claimant;
    this.waitingWorkers.set(tenant, ofTenant.set(key, claimant));
    await Promise.race([until, new Promise<void>((resolve) => (claimant.onDealt = resolve))]);
    if (ofTenant.get(key) === claimant) ofTenant.delete(key);
    if (this.waitingWorkers.get(tenant)?.size === 0) this.waitingWorkers.delete(tenant);
    await Promise.allSettled(claimant.claims);
    return this.handOut(claimant);
  }

  private async handOut({ tenant, got, since = 0 }: Claimant): Promise<ClaimedCall[]> {
    return (await this.calls.confirmed(tenant, got, since)).map(viewOf);
  }

  private dealAtOnce(arrivals: Arrival[]): void {
    for (const { tenant, id, lane } of arrivals) {
      const ofTenant = this.waitingWorkers.get(tenant);
      for (const [key, claimant] of ofTenant ?? []) {
        if (
          claimant.signal?.aborted ||
          claimant.claims.length >= claimant.max ||
          patienceFor(claimant.interest, lane) > 0
        )
          continue;
        claimant.claims.push(this.claim(claimant, id, lane.tool).catch(() => undefined));
        claimant.onDealt();
        // To the back of the line.
        ofTenant?.delete(key);
        ofTenant?.set(key, claimant);
        break;
      }
    }
  }

  private async serve(claimants: Claimant[]): Promise<undefined> {
    const served = groupBy(claimants, ({ tenant }) => tenant).map(async (ofTenant) => {
      const newcomers = await this.recover(ofTenant[0].tenant, ofTenant);
      for (const alike of groupBy(newcomers, ({ queue }) => queue)) await this.deal(alike);
    });
    await all(served);
  }

  /** Gives a repeated `claimId` the leases that it holds. Answers with those who still need calls. */
  private async recover(tenant: string, claimants: Claimant[]): Promise<Claimant[]> {
    // Of two requests with one id, the earlier is one that its worker has given up on.
    const byId = new Map(
      claimants.flatMap((claimant) =>
        claimant.claimId ? [[claimant.claimId, claimant] as const] : [],
      ),
    );
    if (byId.size === 0) return claimants;
    const limit = byId.size * MAX_WORKER_BATCH;
    const held = await this.calls.queued({
      tenant,
      index: 'claim',
      anyOf: [...byId.keys()],
      limit,
    });
    await all(
      held.map(async ({ id, phase, job, lease = '' }) => {
        const claimant = phase.at === 'claimed' ? byId.get(phase.claimId ?? '') : undefined;
        if (claimant && patienceFor(claimant.interest, laneOf(job)) < Infinity)
          await this.write(claimant, id, { type: 'recover', lease });
      }),
    );
    return claimants.filter(
      (claimant) =>
        claimant.got.length === 0 && (!claimant.claimId || byId.get(claimant.claimId) === claimant),
    );
  }

  private async deal(claimants: [Claimant, ...Claimant[]]): Promise<void> {
    const [{ tenant, interest, queue }] = claimants;
    const limit = Math.min(
      claimants.reduce((sum, { max }) => sum + max, 0),
      MAX_WORKER_BATCH,
    );
    if (limit === 0) return;
    if (claimants.every(({ waitSeconds }) => waitSeconds > 0) && this.empty.has(tenant, queue))
      return;
    const queued = await this.empty.look(tenant, queue, () =>
      findCalls(this.calls, tenant, interest, limit, this.durable.clock.now()),
    );

    const claims: Promise<void>[] = [];
    let takers: Claimant[] = claimants.filter(({ signal }) => !signal?.aborted);
    for (let round = 1; takers.length > 0 && queued.length > 0; round++) {
      takers = takers.filter(({ max }) => max >= round);
      for (const claimant of takers) {
        const next = queued.shift();
        if (next) claims.push(this.claim(claimant, next.id, next.job.tool));
      }
    }
    await all(claims);
  }

  private claim(claimant: Claimant, id: string, tool: string): Promise<void> {
    const { claimId, interest } = claimant;
    const schemaDigest = interest.schemaDigests?.[tool];
    const lease = this.durable.clock.token();
    return this.write(claimant, id, { type: 'claim', lease, claimId, schemaDigest });
  }

  private async write(
    claimant: Claimant,
    id: string,
    input: ToolInput & { lease: string },
  ): Promise<void> {
    claimant.since ??= this.durable.clock.steady();
    const key = { tenant: claimant.tenant, id };
    const { state, events } = await (input.type === 'claim'
      ? this.calls.claim(key, input)
      : this.calls.host.submit(key, input));
    if (events.length > 0 && isClaimedWith(state, input.lease)) claimant.got.push(state);
  }
}

function viewOf(call: OpenCall): ClaimedCall {
  const { agent, agentVersion, user, labels, tool, context, state, leaseSeconds, replay } =
    call.job;
  return {
    id: call.id,
    lease: call.lease ?? '',
    leaseSeconds,
    runId: call.runId,
    agent,
    agentVersion,
    user,
    labels,
    tool,
    arguments: call.job.arguments,
    schemaDigest: call.job.schemaDigest,
    isApproved: call.job.approved.length > 0 || undefined,
    context,
    state,
    attempt: call.attempts,
    // It derives from tenant, run, turn and place in the turn, and not from the attempt.
    idempotencyKey: call.job.callId,
    traceparent: traceparentOf(spanPlaceOf(call)),
    token: tokenOf(call),
    replay: replay && {
      seed: replay.seed,
      count: replay.count,
      at: replay.at,
      recent: replay.recent,
      now: call.phase.at === 'claimed' ? call.phase.heardAt : replay.at,
    },
  };
}
