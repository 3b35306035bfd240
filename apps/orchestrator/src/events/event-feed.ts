import { type Page, type RunEvent, toPage } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { RunWatch } from '../runs/run-watch.ts';
import { Runs } from '../runs/runs.ts';
import { LAST_EVENTS, publicEventsOf } from './public-events.ts';

const ENTRIES_IN_A_READ = 100;

@Injectable()
export class EventFeed {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
  ) {}

  async list(key: Key, after: number, limit: number): Promise<Page<RunEvent>> {
    // Every entry holds an event, and the first may hold only those that are skipped.
    const entries = await this.runs.journal.history(key, await this.locate(key, after), limit + 2);
    const events = entries.flatMap(publicEventsOf).filter(({ seq }) => seq > after);
    return toPage(events, limit, ({ seq }) => String(seq));
  }

  /** Gives new events as they come, and an empty list now and then, until the run has ended. */
  async *follow(key: Key, after: number, signal: AbortSignal): AsyncGenerator<RunEvent[]> {
    const subscription = this.watch.changes(key, signal);
    try {
      let version = await this.locate(key, after);
      for (;;) {
        const entries = await this.runs.journal.history(key, version, ENTRIES_IN_A_READ);
        const events = entries.flatMap(publicEventsOf);
        version += entries.length;
        yield events.filter(({ seq }) => seq > after);
        if (events.some(({ type }) => LAST_EVENTS.has(type))) return;
        if (entries.length < ENTRIES_IN_A_READ && !(await subscription.next())) return;
      }
    } finally {
      subscription.close();
    }
  }

  /** How many entries lie before the one that holds event `seq`, found by bisection. */
  private async locate(key: Key, seq: number): Promise<number> {
    let [low, high] = [0, seq - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      const [entry] = await this.runs.journal.history(key, middle, 1);
      if (entry && entry.before < seq) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
