import { type ModelDelta, type Page, type RunEvent, toPage } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { RunWatch } from '../runs/run-watch.ts';
import { Runs } from '../runs/runs.ts';
import { DeltaWeaver } from './delta-weaver.ts';
import { liveMaskOf } from './live-mask.ts';
import { LAST_EVENTS, publicEventsOf } from './public-events.ts';
import { TextWatch } from './text-watch.ts';
import { isProvisional, type RunState } from '../runs/machine/state.ts';

const ENTRIES_IN_A_READ = 100;

export type LiveEvent = RunEvent | ModelDelta;

@Injectable()
export class EventFeed {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly text: TextWatch,
  ) {}

  async list(key: Key, after: number, limit: number): Promise<Page<RunEvent>> {
    // At least every other entry holds an event, and the first may hold only those that are skipped.
    const entries = await this.runs.journal.history(
      key,
      await this.runs.journal.locate(key, after),
      2 * limit + 4,
    );
    const events = entries.flatMap(publicEventsOf).filter(({ seq }) => seq > after);
    return toPage(events, limit, ({ seq }) => String(seq));
  }

  /** Gives new events as they come, and an empty list now and then, until the run has ended. */
  async *follow(run: RunState, after: number, signal: AbortSignal): AsyncGenerator<LiveEvent[]> {
    const key = { tenant: run.tenant, id: run.id };
    const subscription = this.watch.changes(key, signal);
    const agent = run.ending ? undefined : run.definition;
    const hearing = agent?.stream ? this.text.listen(key) : undefined;
    let latest = run;
    // The text of a run that has ended comes from its journal alone.
    const newMask = () => (latest.ending ? () => '' : liveMaskOf(latest));
    const weaver =
      hearing && new DeltaWeaver(hearing, agent !== undefined && isProvisional(agent), newMask);
    try {
      let version = await this.runs.journal.locate(key, after);
      for (let isLive = false; ;) {
        const entries = await this.runs.journal.history(key, version, ENTRIES_IN_A_READ);
        const events = entries.flatMap(publicEventsOf);
        version += entries.length;
        // Each call may use the placeholders of all that came before it.
        if (weaver && agent?.pii && events.some(({ type }) => type === 'model.requested'))
          latest = (await this.runs.host.read(key)) ?? latest;
        yield events.flatMap((event) => {
          const deltas = weaver?.before(event) ?? [];
          return event.seq > after ? [...(isLive ? deltas : []), event] : [];
        });
        if (events.some(({ type }) => LAST_EVENTS.has(type))) return;
        if (entries.length === ENTRIES_IN_A_READ) continue;

        isLive = true;
        const change = subscription.next();
        // Text needs no read of the store. The wait starts before the yield, so none is missed.
        for (let isText = weaver !== undefined; isText && weaver && hearing;) {
          const heard = hearing.more().then(() => true);
          yield weaver.news();
          isText = await Promise.race([change.then(() => false), heard]);
        }
        if (!(await change)) return;
      }
    } finally {
      subscription.close();
      hearing?.close();
    }
  }
}
