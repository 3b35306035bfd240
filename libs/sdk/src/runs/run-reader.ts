import type { Run } from '@belay/messages';
import type { Api } from '../api.ts';
import type { RunEvent, StreamEvent } from './events.ts';

type Hear = (event: StreamEvent) => void;

/** Reads a run's events, each once and in order, by pages or from a stream. */
export class RunReader {
  private after = 0;

  constructor(
    private readonly api: Api,
    private readonly id: string,
  ) {}

  /** Gives the run once it has ended, or nothing once it waits for the outside. */
  async untilHalted(hear: Hear, signal: AbortSignal): Promise<Run | undefined> {
    for (;;) {
      const run = await this.catchUp(hear, { waits: true, signal });
      if (run.status !== 'running') return run.status === 'waiting' ? undefined : run;
    }
  }

  /** Hears the rest as it happens, with the live text. */
  async follow(hear: Hear, signal: AbortSignal): Promise<void> {
    for await (const event of this.api.stream(this.id, { after: this.after, signal }))
      this.pass(event, hear);
  }

  /** Hears all that has happened, and gives the run. */
  async catchUp(
    hear: Hear,
    { waits = false, signal }: { waits?: boolean; signal?: AbortSignal } = {},
  ): Promise<Run> {
    for (;;) {
      const { run, events } = await this.api.progress(this.id, {
        after: this.after,
        waits,
        signal,
      });
      for (const event of events.items as RunEvent[]) this.pass(event, hear);
      if (!events.next) return run;
    }
  }

  private pass(event: StreamEvent, hear: Hear): void {
    if ('seq' in event) this.after = event.seq;
    hear(event);
  }
}
