import type { Outgoing } from '@belay/bus';
import { Durable, NOTHING_STORED, readStored, Unreadable } from '@belay/durable';
import { isRecordFault, isWhole, type Journal, type Key, type Versioned } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { RUNS_FORMAT } from '../../core/machine/run-machine.ts';
import { happeningsOf } from '../../core/runs/happenings.ts';
import { Runs } from '../../core/runs/runs.ts';
import { reportsOf, sizeOf } from './run-reports.ts';
import type { Job, Progress } from './state.ts';

const PAGE = 500;
const SMALL_ENTRY_BYTES = 16_000;
/** In characters. */
const SEND_SIZE = 500_000;

/** One that is large or cannot be read is left to the reading of its whole journal. */
function isOlder(entry: Versioned | undefined, since: number): boolean {
  try {
    return (
      !entry || (isWhole(entry) && readStored<{ at: number }>(RUNS_FORMAT, entry.body).at < since)
    );
  } catch {
    return false;
  }
}

/** Walks the journals themselves, since the list of runs may have lost its latest news too. */
@Injectable()
export class JournalScan {
  private readonly journal: Journal;

  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
  ) {
    this.journal = durable.store.journal(RUNS_FORMAT.name);
  }

  async sendPage({ after, since }: Job): Promise<Progress> {
    const ends = await this.journal.ends(after, PAGE);
    const lasts = await this.journal.read(
      ends.map(({ tenant, id, version }) => ({ tenant, id, after: version - 1, limit: 1 })),
      SMALL_ENTRY_BYTES,
    );
    const recent = ends.filter((_end, i) => !isOlder(lasts[i]?.[0], since));
    const last = ends.at(-1);
    const page = { after: last && { tenant: last.tenant, id: last.id }, runs: 0, unreadable: 0 };
    const batch: Outgoing[] = [];
    let size = 0;
    for await (const message of this.reports(recent, since, page)) {
      batch.push(message);
      if ((size += sizeOf(message)) < SEND_SIZE) continue;
      size = 0;
      await this.durable.send(batch.splice(0));
    }
    await this.durable.send(batch);
    return page;
  }

  private async *reports(keys: Key[], since: number, page: Progress): AsyncGenerator<Outgoing> {
    for (const key of keys) {
      try {
        yield* reportsOf(happeningsOf(this.runs.journal, key), since);
        page.runs++;
      } catch (err) {
        // After an outage, the whole page is tried again.
        if (!isRecordFault(err) && (await this.isReadable(key))) throw err;
        this.durable.log.warn(
          { err, tenant: key.tenant, runId: key.id },
          'a run could not be published again',
        );
        page.unreadable++;
      }
    }
  }

  private async isReadable(key: Key): Promise<boolean> {
    const [found] = await this.runs.journal.load([{ key, base: NOTHING_STORED }]);
    return !(found instanceof Unreadable);
  }
}
