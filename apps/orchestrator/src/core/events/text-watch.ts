import { Bus, type Consumer } from '@belay/bus';
import { Durable } from '@belay/durable';
import { parseBroadcast, TextDeltas, type Viewers, VIEWERS_EVERY_MS } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { HeardText } from './heard-text.ts';
import { Hearing } from './hearing.ts';

/** Text past these is not kept, and reaches its readers from the journal when the call ends. */
const MAX_CHARACTERS = { ofAll: 24_000_000, ofTenant: 8_000_000 };
/** A tenant with more readers than this pace serves gets fewer and longer deltas. */
const PACE = { readers: 50, everyMs: 10 };

interface Watched {
  tenant: string;
  text: HeardText;
  readers: Set<Hearing>;
}

/** Tells the routers which runs are watched here, and hands their text to the readers. */
@Injectable()
export class TextWatch implements OnModuleInit, OnModuleDestroy {
  private readonly runs = new Map<string, Watched>();
  private readonly characters = { ofAll: 0, byTenant: new Map<string, number>() };
  /** By tenant, while its readers are being woken. */
  private readonly toWake = new Map<string, Set<Hearing>>();
  private listener: Consumer | undefined;

  constructor(
    private readonly durable: Durable,
    private readonly bus: Bus,
  ) {
    durable.every(VIEWERS_EVERY_MS, 'naming the watched runs', async () =>
      this.announce([...this.runs.keys()], false),
    );
  }

  async onModuleInit(): Promise<void> {
    this.listener = await this.bus.listen('deltas', (text) => {
      const withGaps = new Set<string>();
      for (const delta of parseBroadcast(TextDeltas, text)?.deltas ?? []) {
        const run = this.runs.get(delta.run);
        if (!run || !this.hasRoom(run.tenant)) continue;
        if (!run.text.hear(delta)) withGaps.add(delta.run);
        // A reader waits for the first word, so that skips the line, unless many share it.
        else if (delta.offset === 0 && run.readers.size === 1)
          run.readers.forEach((one) => one.wake());
        else this.wakeInTurn(run.tenant, run.readers);
      }
      this.announce([...withGaps], true);
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.listener?.stop();
  }

  listen({ tenant, id }: Key): Hearing {
    const name = `${tenant}/${id}`;
    const run = this.runs.get(name) ?? {
      tenant,
      text: new HeardText((characters) => this.count(tenant, characters)),
      readers: new Set(),
    };
    const reader: Hearing = new Hearing(
      run.text,
      () => this.wakeInTurn(tenant, [reader]),
      () => {
        if (!run.readers.delete(reader) || run.readers.size > 0) return;
        run.text.clear();
        this.runs.delete(name);
      },
    );
    this.runs.set(name, run);
    if (run.readers.add(reader).size === 1) this.announce([name], true);
    return reader;
  }

  private hasRoom(tenant: string): boolean {
    const { ofAll, byTenant } = this.characters;
    return ofAll < MAX_CHARACTERS.ofAll && (byTenant.get(tenant) ?? 0) < MAX_CHARACTERS.ofTenant;
  }

  private count(tenant: string, characters: number): void {
    const { byTenant } = this.characters;
    this.characters.ofAll += characters;
    byTenant.set(tenant, (byTenant.get(tenant) ?? 0) + characters);
    if (byTenant.get(tenant) === 0) byTenant.delete(tenant);
  }

  private wakeInTurn(tenant: string, readers: Iterable<Hearing>): void {
    const line = this.toWake.get(tenant) ?? new Set();
    for (const reader of readers) line.add(reader);
    if (this.toWake.has(tenant)) return;
    this.toWake.set(tenant, line);
    const wakeSome = (): void => {
      if (line.size === 0) return void this.toWake.delete(tenant);
      let left = PACE.readers;
      for (const reader of line) {
        if (left-- === 0) break;
        line.delete(reader);
        reader.wake();
      }
      this.durable.clock.after(PACE.everyMs, wakeSome);
    };
    wakeSome();
  }

  private announce(runs: string[], fromStart: boolean): void {
    if (runs.length > 0)
      this.bus.broadcast('viewers', JSON.stringify({ v: 1, runs, fromStart } satisfies Viewers));
  }
}
