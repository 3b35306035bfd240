import { Bus, Wakeups } from '@belay/bus';
import { Durable } from '@belay/durable';
import { type Claim, type ClaimedCall, WORKERS_CUT_OFF } from '@belay/messages';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { ToolCalls } from '../calls/tool-calls.ts';
import { Claims } from './claims.ts';
import type { Interest } from './interest.ts';
import { NearbyWorkers } from './nearby-workers.ts';

/** Keeps a claim open until a call is queued, on any replica. */
@Injectable()
export class LongPolls implements OnModuleInit, OnModuleDestroy {
  private readonly wakeups: Wakeups;
  private readonly nearby: NearbyWorkers;

  constructor(
    private readonly claims: Claims,
    calls: ToolCalls,
    bus: Bus,
    durable: Durable,
  ) {
    this.nearby = new NearbyWorkers(durable.clock);
    calls.beforeArrivals = (arrivals) => this.nearby.untilBack(arrivals);
    this.wakeups = new Wakeups(bus, 'tools');
    this.wakeups.onWake = (key) =>
      key === WORKERS_CUT_OFF ? calls.noteCutOff() : claims.noteQueued(key);
    calls.host.watch((call, before) => {
      // A claim that found only calls that may not go out must look again, behind them.
      const wasQueued = before && !before.outcome && before.phase.at === 'queued';
      const phase = call.outcome ? undefined : call.phase.at;
      if (phase === 'queued' || (wasQueued && phase !== 'claimed')) this.wakeups.wake(call.tenant);
    });
  }

  onModuleInit(): Promise<void> {
    return this.wakeups.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.wakeups.stop();
  }

  async claim(
    tenant: string,
    claim: Claim & Interest,
    signal: AbortSignal,
    isNearby = false,
  ): Promise<ClaimedCall[]> {
    const subscription = this.wakeups.subscribe(tenant, { seconds: claim.waitSeconds, signal });
    const name = `${tenant} ${claim.draft} ${claim.agents} ${claim.tools}`;
    let calls: ClaimedCall[] = [];
    try {
      for (let isOver = false; ;) {
        calls = await this.claims.take(tenant, claim, signal);
        if (calls.length > 0) return calls;
        const woken = subscription.next().then((hasTime) => (isOver = !hasTime));
        const standing = this.claims.standBy(tenant, claim, signal, woken);
        this.nearby.forget(name);
        calls = await standing;
        if (calls.length > 0 || isOver) return calls;
      }
    } finally {
      subscription.close();
      if (isNearby && calls.length > 0) this.nearby.expect(name, { tenant, interest: claim });
      else this.nearby.forget(name);
    }
  }
}
