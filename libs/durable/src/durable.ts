import { type Outgoing, Parked } from '@belay/bus';
import type { Key, Store } from '@belay/store';
import { type Log, type Metrics, NO_METRICS } from '@belay/telemetry';
import type { ByteRate, WorkerPool } from '@belay/work';
import type { Clock } from './clock.ts';
import { Host, type Surroundings } from './host.ts';
import type { Machine, RowMachine } from './machine.ts';
import type { Storage } from './storage.ts';

const RETRY_PARKED_MS = 2000;

export interface Outside {
  store: Store;
  clock: Clock;
  log: Log;
  metrics?: Metrics;
  /** Without it, users' costly rules and schemas run on the event loop. */
  pool?: WorkerPool;
  parked?: Parked;
  rate?: ByteRate;
  send(messages: Outgoing[]): Promise<void>;
  sweepEveryMs?: number;
}

/** A service's whole view of the outside, and the maker of its hosts. There is one to a process. */
export class Durable implements Surroundings {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly pool: WorkerPool | undefined;
  readonly parked: Parked;
  readonly rate: ByteRate | undefined;
  private readonly tickers = new Map<string, (key: Key) => Promise<boolean>>();
  private readonly hosts: { stop(): Promise<void> }[] = [];
  private readonly timers = new Set<() => void>();
  private readonly madeAt: number;
  private hasStopped = false;

  constructor(private readonly outside: Outside) {
    ({ store: this.store, clock: this.clock, log: this.log } = outside);
    this.metrics = outside.metrics ?? NO_METRICS;
    ({ pool: this.pool, rate: this.rate } = outside);
    this.parked = outside.parked ?? new Parked(this.store, () => this.clock.now(), this.log);
    this.madeAt = this.clock.steady();
  }

  host<State, Input, Event, Facts = undefined>(
    machine: Machine<State, Input, Event, Facts>,
    storage: Storage<State, Event>,
    factsOf?: (tenant: string) => Promise<Facts>,
  ): Host<State, Input, Event, Facts> {
    const host = new Host(machine, storage, this, factsOf);
    if (this.tickers.size === 0)
      this.every(RETRY_PARKED_MS, 'trying parked records', () =>
        this.parked.retryDue(this.tickers),
      );
    this.tickers.set(machine.name, (key) => host.tick(key));
    this.hosts.push(host);
    this.every(this.outside.sweepEveryMs ?? 500, `sweeping ${machine.name}`, () =>
      host.sweeper.sweep(),
    );
    return host;
  }

  hostRows<State, Input, Facts = undefined>(
    machine: RowMachine<State, Input, Facts>,
    storage: Storage<State, State>,
    factsOf?: (tenant: string) => Promise<Facts>,
  ): Host<State, Input, State, Facts> {
    return this.host({ ...machine, evolve: (_state, next) => next }, storage, factsOf);
  }

  send(messages: Outgoing[]): Promise<void> {
    return this.outside.send(messages);
  }

  /** Repeats a chore until the process stops. All chores keep one beat, so that an idle process wakes once for them. */
  every(periodMs: number, doing: string, chore: () => Promise<unknown>): void {
    if (this.hasStopped) return;
    // A timer may fire a little before its beat, which must not count as the next one.
    const leastMs = periodMs / 50;
    const pastTheBeat = (this.clock.steady() + leastMs - this.madeAt) % periodMs;
    const cancel = this.clock.after(Math.round(leastMs + periodMs - pastTheBeat), () => {
      this.timers.delete(cancel);
      void chore()
        .catch((err: unknown) => this.hasStopped || this.log.warn({ err }, `${doing} failed`))
        .then(() => this.every(periodMs, doing, chore));
    });
    this.timers.add(cancel);
  }

  isStopped(): boolean {
    return this.hasStopped;
  }

  async stop(): Promise<void> {
    this.hasStopped = true;
    for (const cancel of this.timers) cancel();
    await Promise.allSettled(this.hosts.map((host) => host.stop()));
  }
}
