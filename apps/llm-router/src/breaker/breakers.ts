import { deriveId, Durable, type Host, RowStorage } from '@belay/durable';
import { type Key, NO_TENANT } from '@belay/store';
import { Injectable } from '@nestjs/common';
import {
  type Admission,
  type Breaker,
  type BreakerInput,
  breakerMachine,
  type Failure,
  stanceOf,
} from './breaker-machine.ts';

const MAX_LISTED = 1000;
/** A call whose claim took longer reads its breaker again. */
const READ_AHEAD_MS = 100;
/** For so long, one read answers for all calls to a model that had no failure. */
const HEALTHY_MS = 250;
const SLOW_WRITE_MS = 1000;

const keyOf = (model: string): Key => ({ tenant: NO_TENANT, id: deriveId('breaker', model) });

/** Other replicas hear within 250 ms that a model is shut out. The calls that failed wait that long, so none that follows them reaches it. */
@Injectable()
export class Breakers {
  private readonly rows: RowStorage<Breaker, 'all'>;
  private readonly host: Host<Breaker, BreakerInput, Breaker>;
  private readonly readings = new Map<string, { at: number; done: Promise<Breaker | undefined> }>();

  constructor(private readonly durable: Durable) {
    this.rows = new RowStorage<Breaker, 'all'>(durable.store, breakerMachine, {
      indexes: ['all'],
      listing: ({ model }) => ({ position: model, keys: { all: 'all' } }),
    });
    this.host = durable.hostRows(breakerMachine, this.rows);
    durable.metrics.gauge('belay_breaker_open', async () =>
      (await this.list()).map((breaker) => [
        { model: breaker.model },
        Number(stanceOf(breaker, durable.clock.now()) !== 'closed'),
      ]),
    );
  }

  /** For a call that has arrived, so that its read and the write of its claim take their time together. */
  readAhead(model: string): void {
    void this.readingOf(model, 0);
  }

  /** Undefined when the call must skip this model. */
  async admit(model: string, settings: Admission['settings']): Promise<Admission | undefined> {
    const { clock } = this.durable;
    const read = await this.readingOf(model, READ_AHEAD_MS);
    // The cache may know a later state, or may have dropped this one.
    const stance = stanceOf(this.lastKnown(model) ?? read, clock.now());
    const isProbe = stance === 'due' && (await this.record(model, { type: 'probe', settings }));
    if (stance !== 'closed' && !isProbe) return undefined;
    return { model, settings, at: clock.now(), isProbe };
  }

  async stanceOf(model: string): Promise<ReturnType<typeof stanceOf>> {
    return stanceOf(await this.read(model), this.durable.clock.now());
  }

  lastKnown(model: string): Breaker | undefined {
    return this.host.peek(keyOf(model));
  }

  async answered(call: Admission): Promise<void> {
    if (this.lastKnown(call.model)?.failures)
      await this.record(call.model, { type: 'answered', call });
  }

  async failed(call: Admission, failure: Failure): Promise<void> {
    const { model } = call;
    const isNews = await this.record(model, { type: 'failed', call, failure });
    if (isNews && failure.isOutOfCredit)
      this.durable.log.error({ model }, 'a model is out of credit, and is skipped');
    if (!call.isProbe) await this.untilAllKnow(model);
  }

  async list(): Promise<Breaker[]> {
    const rows = await this.rows.findReadable({
      tenant: NO_TENANT,
      index: 'all',
      anyOf: ['all'],
      limit: MAX_LISTED,
    });
    return rows.map(({ state }) => state);
  }

  /** The last one while it is good, which for a model with failures is `ailingMs`. */
  private readingOf(model: string, ailingMs: number): Promise<Breaker | undefined> {
    const [last, now] = [this.readings.get(model), this.durable.clock.steady()];
    const goodMs = this.lastKnown(model)?.failures ? ailingMs : HEALTHY_MS;
    if (last && now - last.at < goodMs) return last.done;
    const done = this.read(model);
    this.readings.set(model, { at: now, done });
    return done;
  }

  private async untilAllKnow(model: string): Promise<void> {
    const { clock } = this.durable;
    const [breaker, now] = [this.lastKnown(model), clock.now()];
    if (!breaker || stanceOf(breaker, now) === 'closed') return;
    // Its time is from before the write, which may have been slow.
    if (now - breaker.lastFailure.at < SLOW_WRITE_MS + HEALTHY_MS)
      await new Promise<void>((resume) => clock.after(HEALTHY_MS, resume));
  }

  private read(model: string): Promise<Breaker | undefined> {
    return this.host.read(keyOf(model)).catch(() => this.lastKnown(model));
  }

  /** Says whether it changed anything. A store that is down must not cost a call its answer. */
  private record(model: string, input: BreakerInput): Promise<boolean> {
    return this.host.submit(keyOf(model), input).then(
      ({ events }) => events.length > 0,
      () => false,
    );
  }
}
