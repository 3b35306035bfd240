import type { Happening, JournalStorage } from '@belay/durable';
import type { Key } from '@belay/store';
import type { RunEvent } from '../machine/events.ts';
import { evolve } from '../machine/evolve.ts';
import type { RunState } from '../machine/state.ts';

const ENTRIES_IN_A_READ = 100;

export type RunHappening = Happening<RunState, RunEvent>;

/** Each event of a run, between its states. It holds only a few entries of the journal at a time. */
export async function* happeningsOf(
  journal: JournalStorage<RunState, RunEvent>,
  { tenant, id }: Key,
): AsyncGenerator<RunHappening> {
  let run: RunState | undefined;
  for (let [version, hasMore] = [0, true]; hasMore;) {
    const stretch = await journal.next({ tenant, id }, version, ENTRIES_IN_A_READ);
    hasMore = stretch?.hasMore ?? false;
    for (const entry of (await stretch?.open()) ?? []) {
      const at = { tenant, id, now: entry.at };
      for (const [i, event] of entry.events.entries()) {
        const before = run;
        run = evolve(before, event, at);
        yield { ...at, seq: entry.before + i + 1, event, before, after: run };
      }
      ({ version } = entry);
    }
  }
}
