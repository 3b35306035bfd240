import { Bus, type Subscription, Wakeups } from '@belay/bus';
import type { Key } from '@belay/store';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { isErased, type RunState } from '../machine/state.ts';
import { Presence } from './presence.ts';
import { statusOf } from './run-view.ts';
import { Runs } from './runs.ts';

/** Thousands of requests may wait, and their reads would slow the runs that they wait for. */
const REREADS_A_SECOND = 50;

const changed = ({ tenant, id }: Key): string => `${tenant}/${id}`;
const halted = (key: Key): string => `${changed(key)} halted`;

const hasEnded = (run: RunState): boolean => Boolean(run.ending);
const hasHalted = (run: RunState): boolean => statusOf(run) !== 'running';

/** Lets a request wait for a run that any replica may be driving. */
@Injectable()
export class RunWatch implements OnModuleInit, OnModuleDestroy {
  readonly presence: Presence;
  private readonly wakeups: Wakeups;

  constructor(
    private readonly runs: Runs,
    bus: Bus,
  ) {
    this.wakeups = new Wakeups(bus, 'runs', REREADS_A_SECOND);
    this.presence = new Presence(this.wakeups);
    runs.host.watch((run) => {
      this.wakeups.wake(changed(run), { canWait: !run.client });
      if (hasHalted(run)) this.wakeups.wake(halted(run));
    });
  }

  onModuleInit(): Promise<void> {
    return this.wakeups.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.wakeups.stop();
  }

  changes(key: Key, signal: AbortSignal): Subscription {
    return this.wakeups.subscribe(changed(key), { signal });
  }

  /** The run once it has ended, or as it is when the time is up. */
  untilEnded(run: RunState, seconds: number, signal: AbortSignal): Promise<RunState> {
    return this.until(hasEnded, run, seconds, signal);
  }

  /** Also ends when the run waits for a person, an event or a time. */
  untilHalted(run: RunState, seconds: number, signal: AbortSignal): Promise<RunState> {
    return this.until(hasHalted, run, seconds, signal);
  }

  private async until(
    isDone: (run: RunState) => boolean,
    run: RunState,
    seconds: number,
    signal: AbortSignal,
  ): Promise<RunState> {
    if (isDone(run) || seconds === 0) return run;
    const key = { tenant: run.tenant, id: run.id };
    const subscription = this.wakeups.subscribe(halted(key), { seconds, signal });
    try {
      let latest = this.runs.host.peek(key) ?? run;
      for (let hasTime = true; hasTime && !isDone(latest);) {
        hasTime = await subscription.next();
        const known = this.runs.host.peek(key);
        if (known?.ending && !isErased(known)) return known;
        // The run is accepted, so a store that fails meanwhile must not make this an error.
        latest = await this.runs.get(key, key.id).catch(() => latest);
      }
      return latest;
    } finally {
      subscription.close();
    }
  }
}
