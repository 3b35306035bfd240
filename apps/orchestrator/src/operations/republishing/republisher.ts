import { Bus, type Topic } from '@belay/bus';
import { Durable, readStored } from '@belay/durable';
import { DEFAULT_TENANT } from '@belay/messages';
import { NO_TENANT, type Table } from '@belay/store';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { JournalScan } from './journal-scan.ts';
import {
  advanced,
  claimed,
  type Job,
  looked,
  type Mark,
  openJobOf,
  ordered,
  type State,
} from './state.ts';

const FORMAT = { name: 'republishing', format: 1 };
const KEY = { tenant: NO_TENANT, id: 'runs' };
const WATCHED: Topic[] = ['traces', 'results', 'listings'];
const LOOK_EVERY_MS = 5000;
const LONGEST_REST_MS = 5000;
const STOP_LIMIT_MS = 1000;

/**
 * Notices that Kafka has lost data, and has the journals publish again. It compares Kafka with a mark in the
 * store, so it does not matter who made the topics anew, or whether Belay was running then.
 */
@Injectable()
export class Republisher implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly table: Table;
  private looking: Promise<void> | undefined;
  private working: Promise<void> | undefined;
  private isStopping = false;

  constructor(
    private readonly durable: Durable,
    private readonly bus: Bus,
    private readonly scan: JournalScan,
  ) {
    this.table = durable.store.table(FORMAT.name);
  }

  onApplicationBootstrap(): void {
    const look = (): Promise<void> =>
      (this.looking ??= this.look().finally(() => (this.looking = undefined)));
    this.durable.every(LOOK_EVERY_MS, 'looking for lost messages', look);
    if (this.bus.census) look().catch(() => undefined);
  }

  async onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    const busy = [this.looking, this.working].filter((one) => one !== undefined);
    if (busy.length > 0) await Promise.race([Promise.allSettled(busy), this.rest(STOP_LIMIT_MS)]);
  }

  async order(since: number): Promise<Job> {
    const { clock } = this.durable;
    const order = { id: clock.token(), cause: 'operator', since, startedAt: clock.now() } as const;
    const state = await this.change((before) => ordered(before, order));
    this.work();
    return state?.job as Job;
  }

  async latest(): Promise<Job | undefined> {
    return (await this.read()).state.job;
  }

  private async look(): Promise<void> {
    if (this.isStopping) return;
    const { mark, job } = (await this.read()).state;
    const { clock, log } = this.durable;
    if (openJobOf({ job })) this.work();
    // Another replica has just looked.
    if (!this.bus.census || (mark && Math.abs(clock.now() - mark.at) < LOOK_EVERY_MS / 2)) return;
    // In this order, a loss between the two questions is still seen.
    const fresh = await this.freshMark();
    const [traces, ...others] = mark ? await this.bus.census(WATCHED, mark.at) : [];
    const look = {
      counts: traces ? [traces, ...others].map(({ count }) => count) : [],
      isRead: traces?.isRead ?? false,
      fresh,
    };
    const id = clock.token();
    const next = await this.change((state) =>
      state.mark?.at === mark?.at ? looked(state, look, id) : state,
    );
    if (next?.job?.id !== id) return;
    log.warn(
      { since: new Date(next.job.since) },
      'Kafka has lost data, so recent runs are published again',
    );
    this.work();
  }

  private async freshMark(): Promise<Mark> {
    const take = async (): Promise<Mark> => {
      const at = this.durable.clock.now() + 1;
      return {
        at,
        counts: (await this.bus.census?.(WATCHED, at))?.map(({ count }) => count) ?? [],
      };
    };
    const mark = await take();
    if (mark.counts[0] !== 0) return mark;
    // Kafka could lose an empty topic's next messages and look the same, so it gets a report of nothing.
    const body = { runId: 'none', spans: [] };
    await this.durable.send([
      { topic: 'traces', key: '', id: 'mark', tenant: DEFAULT_TENANT, body },
    ]);
    return take();
  }

  private work(): void {
    this.working ??= this.sendPages()
      .catch((err: unknown) => {
        if (!this.isStopping)
          this.durable.log.warn({ err }, 'publishing again failed, and will go on');
      })
      .finally(() => (this.working = undefined));
  }

  private async sendPages(): Promise<void> {
    const { clock, log } = this.durable;
    let job = (await this.change((state) => claimed(state, clock.now())))?.job;
    while (job && !this.isStopping) {
      const [from, began] = [job, clock.now()];
      const page = await this.scan.sendPage(from);
      job = (await this.change((state) => advanced(state, from, page, clock.now())))?.job;
      if (job?.finishedAt !== undefined)
        return log.info({ runs: job.runs }, 'recent runs were published again');
      // It leaves half of the time to the runs that are going on.
      await this.rest(Math.min(Math.max(clock.now() - began, 0), LONGEST_REST_MS));
    }
  }

  private rest(ms: number): Promise<void> {
    return new Promise((resume) => this.durable.clock.after(ms, resume));
  }

  private async read(): Promise<{ state: State; version: number }> {
    const [row] = await this.table.get([KEY]);
    return { state: row ? readStored<State>(FORMAT, row.body) : {}, version: row?.version ?? 0 };
  }

  /** Undefined if the rule changes nothing. */
  private async change(rule: (state: State) => State): Promise<State | undefined> {
    for (;;) {
      const { state, version } = await this.read();
      const next = rule(state);
      if (next === state) return undefined;
      const body = JSON.stringify({ ...next, v: FORMAT.format });
      const [hasLanded] = await this.table.put([{ ...KEY, version: version + 1, body }]);
      if (hasLanded) return next;
    }
  }
}
