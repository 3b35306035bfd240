import { type Key, NO_TENANT, type Store, type Table } from '@belay/store';
import type { Clock } from './clock.ts';
import { readStored } from './storage.ts';
import { type Swept, Sweeper } from './sweeper.ts';

const FORMAT = { name: 'A shared alarm', format: 1 };
/** The commit that it covers may land after the first ring. No write is open for this long. */
const LAST_RING_MS = 120_000;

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

  /** Before the commit. Gives what clears it, for when the messages have left. */
  async set(keys: Key[], dueAt: number): Promise<() => void> {
    const key = { tenant: NO_TENANT, id: this.clock.token() };
    const body = JSON.stringify({ v: FORMAT.format, at: this.clock.now(), keys });
    await this.table.put([{ ...key, version: 1, body, dueAt }]);
    this.sweeper.expect(dueAt);
    return () => this.move(key, null);
  }

  private async ring(key: Key): Promise<void> {
    const [row] = await this.table.get([key]);
    if (!row) return;
    const { at, keys } = readStored<Body>(FORMAT, row.body);
    const isLast = this.clock.now() >= at + LAST_RING_MS;
    await Promise.all(keys.map((one) => this.host.tick(one)));
    this.move(key, isLast ? null : at + LAST_RING_MS);
  }

  private move(key: Key, dueAt: number | null): void {
    this.sweeper.reschedule({ ...key, version: 1, dueAt }, 0);
  }
}
