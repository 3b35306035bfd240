import { setImmediate } from 'node:timers/promises';
import { type ModelDelta, type Page, type RunEvent, toPage } from '@belay/messages';
import type { Key } from '@belay/store';
import { FairQueue, type Release } from '@belay/work';
import { Injectable } from '@nestjs/common';
import { isProvisional, type RunState } from '../machine/state.ts';
import { RunWatch } from '../runs/run-watch.ts';
import { Runs } from '../runs/runs.ts';
import { eventsForUser } from '../users/user-events.ts';
import { DeltaWeaver } from './delta-weaver.ts';
import { liveMaskOf } from './live-mask.ts';
import { LAST_EVENTS, publicEventsOf } from './public-events.ts';
import { TextWatch } from './text-watch.ts';

const ENTRIES_IN_A_READ = 32;
const MB = 2 ** 20;
/** A socket's buffer takes this much, so a reader need not wait for room. */
const SMALL_SIZE = 64 * 1024;
const MAX_PAGE_SIZE = 4 * MB;
/** A reader that takes nothing must not keep the room of its events. */
const STALLED_MS = 60_000;

export type LiveEvent = RunEvent | ModelDelta;

export interface Reader {
  signal: AbortSignal;
  hangUp(): void;
}

interface Following {
  isForUser?: boolean;
  /** Its deltas have the id that `thoughtsIdOf` gives. */
  withReasoning?: boolean;
  /** Hears, before each batch of stored events, whether more are stored. */
  onRead?(hasMore: boolean): void;
}

const release = (held: Release[]): void => held.splice(0).forEach((free) => free());

@Injectable()
export class EventFeed {
  /** Of events that are read and not yet written out. */
  private readonly room = new FairQueue({ capacity: 48 * MB, share: 8 * MB });
  private readonly turns = new FairQueue({ capacity: Infinity, share: 4 });

  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly text: TextWatch,
  ) {}

  /** A page of large events is short. `send` gets it, and its room is held until that ends. */
  async list(
    key: Key,
    { after, limit }: { after: number; limit: number },
    reader: Reader,
    send: (page: Page<RunEvent>) => Promise<unknown>,
  ): Promise<void> {
    const events: RunEvent[] = [];
    const held: Release[] = [];
    try {
      let version = await this.runs.journal.locate(key, after);
      let [size, hasMore] = [0, true];
      while (hasMore && events.length <= limit && (size < MAX_PAGE_SIZE || events.length === 0)) {
        // To wait for more while it holds some could block every reader.
        release(held);
        const next = await this.read(key, version, held, reader);
        events.push(...next.events.filter(({ seq }) => seq > after));
        [version, size, hasMore] = [version + next.count, size + next.size, next.hasMore];
      }
      const page = toPage(events, limit, ({ seq }) => String(seq));
      await send(hasMore && !page.next ? { ...page, next: String(events.at(-1)?.seq) } : page);
    } finally {
      release(held);
    }
  }

  /** Gives new events as they come, and an empty list now and then, until the run has ended. */
  async *follow(
    run: RunState,
    after: number,
    reader: Reader,
    { isForUser, withReasoning, onRead }: Following = {},
  ): AsyncGenerator<LiveEvent[]> {
    const key = { tenant: run.tenant, id: run.id };
    const subscription = this.watch.changes(key, reader.signal);
    const agent = run.ending ? undefined : run.definition;
    const hearing = agent?.stream ? this.text.listen(key) : undefined;
    let latest = run;
    // The text of a run that has ended comes from its journal alone.
    const newMask = () => (latest.ending ? () => '' : liveMaskOf(latest));
    const provisional = agent !== undefined && isProvisional(agent);
    const shown = {
      provisional,
      text: !(isForUser && provisional),
      reasoning: Boolean(withReasoning && agent?.show?.reasoning),
    };
    const weaver = hearing && new DeltaWeaver(hearing, shown, newMask);
    const held: Release[] = [];
    try {
      let version = await this.runs.journal.locate(key, after);
      for (let isLive = false; ;) {
        const { events, count, hasMore } = await this.read(key, version, held, reader);
        version += count;
        onRead?.(hasMore);
        // Each call may use the placeholders of all that came before it.
        if (weaver && agent?.pii && events.some(({ type }) => type === 'model.requested'))
          latest = (await this.runs.host.read(key)) ?? latest;
        yield events.flatMap((event) => {
          const deltas = weaver?.before(event) ?? [];
          if (event.seq <= after) return [];
          return [
            ...(isLive ? deltas : []),
            ...(isForUser ? eventsForUser(run, [event]) : [event]),
          ];
        });
        release(held);
        if (events.some(({ type }) => LAST_EVENTS.has(type))) return;
        if (hasMore) continue;

        isLive = true;
        const change = subscription.next();
        // Text needs no read of the store. The wait starts before the yield, so none is missed.
        if (weaver && hearing) {
          let isChanged = false;
          void change.then(() => {
            isChanged = true;
            hearing.wake();
          });
          while (!isChanged) {
            const heard = hearing.more();
            yield weaver.news();
            await heard;
          }
        }
        if (!(await change)) return;
      }
    } finally {
      release(held);
      subscription.close();
      hearing?.close();
    }
  }

  /** The events of the next few entries. If they are large, their room is added to `held`. */
  private async read(key: Key, version: number, held: Release[], reader: Reader) {
    const { tenant } = key;
    const stretch = await this.turns.run(tenant, () =>
      this.runs.journal.next(key, version, ENTRIES_IN_A_READ),
    );
    if (!stretch) return { events: [], count: 0, size: 0, hasMore: false };
    const { size, hasMore } = stretch;
    const isLarge = size > SMALL_SIZE;
    if (isLarge) {
      const free = await this.room.enter(tenant, { weight: size, signal: reader.signal });
      const stalled = setTimeout(reader.hangUp, STALLED_MS);
      held.push(free, () => clearTimeout(stalled));
    }
    // An embedded read never leaves the event loop, so others get their turn here.
    const open = () => setImmediate().then(stretch.open);
    const entries = await (isLarge ? this.turns.run(tenant, open, { weight: 4 }) : stretch.open());
    return { events: entries.flatMap(publicEventsOf), count: entries.length, size, hasMore };
  }
}
