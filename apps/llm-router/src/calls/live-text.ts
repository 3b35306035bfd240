import { Bus, type Consumer } from '@belay/bus';
import { Durable } from '@belay/durable';
import {
  parseBroadcast,
  type TextDeltas,
  thoughtsIdOf,
  Viewers,
  VIEWERS_EVERY_MS,
} from '@belay/messages';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';

const GATHER_MS = 30;
/** Well within one Kafka message. */
const MAX_BROADCAST_CHARACTERS = 100_000;

interface Speech {
  run: string;
  id: string;
  text: string;
  sent: number;
}

/** Broadcasts what models are saying, for the runs that somebody is watching. Nothing is stored. */
@Injectable()
export class LiveText implements OnModuleInit, OnModuleDestroy {
  /** By run: the reasoning and the text of its open call. */
  private readonly speeches = new Map<string, Speech[]>();
  private readonly watchedUntil = new Map<string, number>();
  private readonly unbegun = new Set<Speech>();
  private readonly unsent = new Set<Speech>();
  private listener: Consumer | undefined;

  constructor(
    private readonly durable: Durable,
    private readonly bus: Bus,
  ) {
    durable.every(VIEWERS_EVERY_MS, 'forgetting viewers', async () => {
      const now = durable.clock.steady();
      for (const [run, until] of this.watchedUntil) if (until < now) this.watchedUntil.delete(run);
    });
  }

  async onModuleInit(): Promise<void> {
    this.listener = await this.bus.listen('viewers', (text) => {
      const { runs = [], fromStart = false } = parseBroadcast(Viewers, text) ?? {};
      for (const run of runs) {
        this.watchedUntil.set(run, this.durable.clock.steady() + 3 * VIEWERS_EVERY_MS);
        for (const speech of this.speeches.get(run) ?? []) {
          if (fromStart) speech.sent = 0;
          this.offer(speech);
        }
      }
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.listener?.stop();
  }

  /** `run` is `TENANT/RUN`. What is unsent at the end reaches its readers from the journal. */
  begin(
    run: string,
    id: string,
  ): { say(text: string): void; think(text: string): void; end(): void } {
    const [thoughts, words] = [thoughtsIdOf(id), id].map((id) => ({
      run,
      id,
      text: '',
      sent: 0,
    })) as [Speech, Speech];
    const both = [thoughts, words];
    this.speeches.set(run, both);
    const add = (speech: Speech, text: string): void => {
      speech.text += text;
      this.offer(speech);
    };
    return {
      say: (text) => add(words, text),
      think: (text) => add(thoughts, text),
      end: () => void (this.speeches.get(run) === both && this.speeches.delete(run)),
    };
  }

  private offer(speech: Speech): void {
    if (speech.sent === speech.text.length || !this.watchedUntil.has(speech.run)) return;
    const { clock } = this.durable;
    // A reader waits for the first word, and not for the next.
    const line = speech.sent === 0 ? this.unbegun : this.unsent;
    if (line.has(speech) || line.add(speech).size > 1) return;
    if (line === this.unbegun) return clock.soon(() => this.flush(line));
    clock.after(GATHER_MS, () => this.flush(line));
  }

  private flush(line: Set<Speech>): void {
    let deltas: TextDeltas['deltas'] = [];
    let room = MAX_BROADCAST_CHARACTERS;
    const send = (): void => {
      if (deltas.length > 0)
        this.bus.broadcast('deltas', JSON.stringify({ v: 1, deltas } satisfies TextDeltas));
      [deltas, room] = [[], MAX_BROADCAST_CHARACTERS];
    };
    for (const speech of line) {
      while (speech.sent < speech.text.length) {
        const { run, id, sent: offset } = speech;
        const text = speech.text.slice(offset, offset + MAX_BROADCAST_CHARACTERS);
        if (text.length > room) send();
        deltas.push({ run, id, offset, text });
        speech.sent += text.length;
        room -= text.length + run.length + id.length;
      }
    }
    line.clear();
    send();
  }
}
