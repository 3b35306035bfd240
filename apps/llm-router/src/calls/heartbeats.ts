import { type Durable, type Host, RowStorage } from '@belay/durable';
import { type Beat, type Heartbeat, heartbeatMachine, LEASE_MS } from './heartbeat-machine.ts';

const BEAT_EVERY_MS = LEASE_MS / 4;

interface Tenancy {
  /** From before a call's claim until its answer has left. */
  open: Set<string>;
  beatAt: number;
  wasUsed: boolean;
  first?: Promise<void>;
}

/** Says for each tenant that this process lives, while it has calls. One write renews them all. */
export class Heartbeats {
  readonly owner: string;
  private readonly host: Host<Heartbeat, Beat, Heartbeat>;
  private readonly tenants = new Map<string, Tenancy>();

  constructor(
    private readonly durable: Durable,
    onBeat: (tenant: string) => Promise<void>,
  ) {
    const machine = heartbeatMachine(durable.clock.now());
    this.host = durable.hostRows(machine, new RowStorage(durable.store, machine));
    this.owner = durable.clock.token();
    durable.every(1000, 'renewing model calls', () => {
      const now = durable.clock.now();
      const due = [...this.tenants].filter(
        ([, { beatAt }]) => Math.abs(now - beatAt) >= BEAT_EVERY_MS,
      );
      return Promise.all(
        due.map(([tenant, one]) => this.beat(tenant, one).then(() => onBeat(tenant))),
      );
    });
  }

  add(tenant: string, id: string): void {
    const known = this.tenants.get(tenant);
    const tenancy = known ?? { open: new Set(), beatAt: 0, wasUsed: true };
    tenancy.open.add(id);
    tenancy.wasUsed = true;
    if (known) return;
    this.tenants.set(tenant, tenancy);
    // If this fails, the next one is due at once.
    tenancy.first = this.beat(tenant, tenancy).catch(() => undefined);
  }

  /** Until then, only a repeat of its command would show that a call's router has died. */
  async stored(tenants: Set<string>): Promise<void> {
    for (const tenant of tenants) await this.tenants.get(tenant)?.first;
  }

  remove(tenant: string, id: string): void {
    this.tenants.get(tenant)?.open.delete(id);
  }

  of(tenant: string, owner: string): Promise<Heartbeat | undefined> {
    return this.host.read({ tenant, id: owner });
  }

  /** So that nobody takes the calls that it has ended for lost. */
  async stop(): Promise<void> {
    const beats = [...this.tenants].map(([tenant, one]) =>
      this.beat(tenant, { ...one, wasUsed: false }),
    );
    await Promise.allSettled(beats);
  }

  private async beat(tenant: string, tenancy: Tenancy): Promise<void> {
    const [at, open] = [this.durable.clock.now(), [...tenancy.open]];
    const status = tenancy.wasUsed || open.length > 0 ? 'alive' : 'idle';
    tenancy.wasUsed = false;
    if (status === 'idle') this.tenants.delete(tenant);
    await this.host.submit({ tenant, id: this.owner }, { type: 'beat', status, at, open });
    tenancy.beatAt = at;
  }
}
