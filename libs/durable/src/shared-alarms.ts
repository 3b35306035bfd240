import { type Key, NO_TENANT, type Store, type Table } from '@belay/store';
import type { Clock } from './clock.ts';
import { readStored } from './storage.ts';
import { type Swept, Sweeper } from './sweeper.ts';

const FORMAT = { name: 'A shared alarm', format: 1 };
/** The commit that it covers may land late. The store's timeouts end two writes, each tried twice, before the last ring. */
const [SECOND_RING_MS, LAST_RING_MS] = [120_000, 360_000];

export interface SharedAlarm {
  /** Once the messages have left. */
  clear(): void;
  /** Once their send has failed. A process that was frozen may have outslept every ring. */
  keep(): void;
}

interface Body {
  at: number;
  keys: Key[];
}

/** One alarm for all the machines of a large commit, since clearing one for each costs more than their writes. */
export class SharedAlarms {
  readonly sweeper: Sweeper;
  private readonly table: Table;

  constructor(
    store: Store,
    name: string,
    private readonly clock: Clock,
    private readonly host: Omit<Swept, 'tidy'>,
  ) {
    const table = (this.table = store.table(`${name}_unsent`));
    this.sweeper = new Sweeper(
      {
        due: table.due,
        async reschedule(alarms) {
          await table.reschedule(alarms.filter(({ dueAt }) => dueAt !== null));
          await table.remove(alarms.filter(({ dueAt }) => dueAt === null));
        },
      },
      clock,
      { tick: (key) => this.ring(key), tidy: () => undefined, isStopped: host.isStopped },
    );
  }

  /** Before the commit. */
  async set(keys: Key[], dueAt: number): Promise<SharedAlarm> {
    const [key, at] = [{ tenant: NO_TENANT, id: this.clock.token() }, this.clock.now()];
    const body = JSON.stringify({ v: FORMAT.format, at, keys });
    await this.table.put([{ ...key, version: 1, body, dueAt }]);
    this.sweeper.expect(dueAt);
    return {
      clear: () => this.move(key, null),
      keep: () => {
        const now = this.clock.now();
        if (now >= at + LAST_RING_MS) this.set(keys, now).catch(() => undefined);
      },
    };
  }

  private async ring(key: Key): Promise<void> {
    const [row] = await this.table.get([key]);
    if (!row) return;
    const { at, keys } = readStored<Body>(FORMAT, row.body);
    const now = this.clock.now();
    const ticks = keys.map((one) => this.host.tick(one));
    const results = await Promise.allSettled(ticks);
    const failed = keys.filter((_key, i) => results[i]?.status === 'rejected');
    // Those that fail ring on by themselves. If all do, this alarm stays for them.
    if (failed.length === keys.length) await Promise.all(ticks);
    if (failed.length > 0) await this.set(failed, now);
    this.move(key, [at + SECOND_RING_MS, at + LAST_RING_MS].find((next) => next > now) ?? null);
  }

  private move(key: Key, dueAt: number | null): void {
    this.sweeper.reschedule({ ...key, version: 1, dueAt }, 0);
  }
}
