// A loser that stayed open would take the event that the next turn of its loop waits for.
import type { Racers } from './own-turn.ts';
import { type Wait, WaitPromise } from './wait.ts';

const native: Racers = { race: Promise.race.bind(Promise), any: Promise.any.bind(Promise) };

const dropped = (name: string): string =>
  `The event "${name}" went to the loser of a race. Give flow.event to Promise.race without a function around it, or use timeoutSeconds.`;

/** Tells a body's waits when they have lost. One inside an async function cannot be told, so what it takes is watched. */
export class Races {
  /** It fails the run. If it were thrown, a loop would catch it as its own timeout. */
  fault?: string;
  /** The waits for events that were open when this turn began, and those made since. */
  private waits: Wait[] = [];
  /** Losers that have ended with an event, and have won no later race. */
  private readonly takers = new Map<unknown, string>();
  private readonly racers: Racers = {
    race: (entrants) => this.run('race', entrants),
    any: (entrants) => this.run('any', entrants),
  };

  /** For the turn that begins now. */
  watch(): Racers {
    this.waits = this.waits.filter(({ state }) => state === 'open');
    return this.racers;
  }

  noteWait(wait: Wait, name: string): void {
    if ([...this.takers.values()].includes(name)) this.fault ??= dropped(name);
    this.waits.push(wait);
  }

  private run(kind: keyof Racers, given: Iterable<unknown>): Promise<unknown> {
    const entrants = [...given];
    const known = entrants.filter((one) => one instanceof WaitPromise);
    for (const one of known) one.wait.listen(entrants, one);
    /** The waits that were still open when the race was decided. */
    let outliving: Wait[] | undefined;
    const end = (entrant: unknown): void => {
      if (outliving) return this.noteLoser(entrant, outliving);
      for (const { wait } of known) wait.leave(entrants);
      outliving = this.waits.filter(({ state }) => state === 'open');
      this.takers.delete(entrant);
    };
    const promises = entrants.map((one) => {
      const promise = one instanceof WaitPromise ? one.inner : Promise.resolve(one);
      promise.then(
        () => end(one),
        () => kind === 'race' && !outliving && end(one),
      );
      return promise;
    });
    return native[kind](promises);
  }

  /** A loser that ends in the turn of an event has taken it. The body's code has seen it, so it cannot be handed on. */
  private noteLoser(loser: unknown, outliving: Wait[]): void {
    // Its own wait is withdrawn, and ends only if the body comes back to it. One that its `then` has begun is not.
    const own = loser instanceof WaitPromise ? loser.wait : undefined;
    const hasEndedNow = (wait: Wait): boolean =>
      wait.state === 'fulfilled' && this.waits.includes(wait);
    const eventName = outliving.find((wait) => wait !== own && hasEndedNow(wait))?.eventName;
    if (eventName === undefined) return;
    this.takers.set(loser, eventName);
    if (this.waits.some((wait) => wait.state === 'open' && wait.eventName === eventName))
      this.fault ??= dropped(eventName);
  }
}
