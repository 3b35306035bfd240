import { BelayError } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { waitsForPerson } from '../core/machine/client/client-calls.ts';
import type { Reply } from '../core/machine/client/client-state.ts';
import { Overtaken } from '../core/machine/client/decide-requests.ts';
import type { ActiveRun, RunState } from '../core/machine/state.ts';
import { RunWatch } from '../core/runs/run-watch.ts';
import { Runs } from '../core/runs/runs.ts';
import { Entrance, type Turn } from './entrance.ts';
import { failureOfWait, Unanswered } from './failures.ts';
import type { Visit } from './visit.ts';

/** Sees a request's run while it has no reply. */
export interface Onlooker {
  /** Once, before any other call. */
  begin(run: RunState): void;
  see?(run: ActiveRun): void;
  /** Resolves when it has news of its own, and wants to see the run again. */
  more?(): Promise<unknown> | undefined;
}

/** Without a `reply`, the run has ended. */
export interface Outcome {
  run: RunState;
  reply?: Reply;
}

/** One request, from its way into a run to its reply. */
@Injectable()
export class Exchanges {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly entrance: Entrance,
  ) {}

  take(visit: Visit, turn: Turn, onlooker: Onlooker): Promise<Outcome> {
    return this.watch.presence.during(async (ticket) => {
      const run = await this.entrance.enter(visit, turn, ticket);
      const key = { tenant: run.tenant, id: run.id };
      try {
        onlooker.begin(run);
        return await this.follow(visit, run, ticket, onlooker);
      } catch (error) {
        // Before its client hears of it, so that a retry finds the run free.
        await this.runs.host.submit(key, { type: 'client.leave', ticket }).catch(() => undefined);
        throw error;
      }
    });
  }

  private async follow(
    { waitSeconds, signal }: Visit,
    first: RunState,
    ticket: string,
    onlooker: Onlooker,
  ): Promise<Outcome> {
    const { host } = this.runs;
    const key = { tenant: first.tenant, id: first.id };
    const subscription = this.watch.changes(key, signal);
    let isLate = waitSeconds === 0;
    let wake = (): void => undefined;
    const timer = setTimeout(() => ((isLate = true), wake()), waitSeconds * 1000);
    let change: Promise<void> | undefined;
    let [hasChanged, isOver] = [false, false];
    try {
      for (let run = host.peek(key) ?? first; ;) {
        const { reply, request } = run.client ?? {};
        if (reply?.ticket === ticket) return { run, reply };
        if (run.ending) return { run };
        if (request?.ticket !== ticket) throw new Overtaken(run);
        if (isOver || signal.aborted)
          throw new BelayError('unavailable', 'Belay is stopping. Send the same request again.');
        if (!request.isAttended && !run.stopping && !waitsForPerson(run)) {
          const input = { type: 'client.join', ticket, replaces: ticket } as const;
          run = (await host.submit(key, input)).state as RunState;
          continue;
        }
        const failure = isLate && failureOfWait(run);
        const woken = new Promise<void>((resume) => (wake = resume));
        // Before it looks, so that it misses nothing.
        void onlooker.more?.()?.then(wake);
        onlooker.see?.(run);
        if (failure) throw new Unanswered(failure);

        change ??= subscription.next().then((hasTime) => {
          [change, hasChanged, isOver] = [undefined, true, !hasTime];
          wake();
        });
        await woken;
        if (!hasChanged) continue;
        hasChanged = false;
        const known = host.peek(key);
        // The run is accepted, so a store that fails meanwhile must not make this an error.
        run = (known === run || !known ? await host.read(key).catch(() => run) : known) ?? run;
      }
    } finally {
      clearTimeout(timer);
      subscription.close();
    }
  }
}
