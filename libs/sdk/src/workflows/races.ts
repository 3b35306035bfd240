// The loser of a race stays open, so it would take the event that the next turn of its loop waits for.
import { EventPromise, EventWait } from './event-wait.ts';
import type { Racers } from './own-turn.ts';

const native: Racers = { race: Promise.race.bind(Promise), any: Promise.any.bind(Promise) };

const dropped = (name: string): string =>
  `The event "${name}" went to the loser of a race. Give flow.event to Promise.race as it is, without then or a function around it, or use timeoutSeconds.`;

/** Follows a body's races, so that an event never ends with a loser. */
export class Races {
  /** It fails the run. If it were thrown, a loop would catch it as its own timeout. */
  fault?: string;
  /** Those that an event may yet go to or be taken from, the oldest first. */
  private waits: EventWait[] = [];
  private round = 0;
  private readonly racers: Racers = {
    race: (entrants) => this.run('race', entrants),
    any: (entrants) => this.run('any', entrants),
  };

  /** For the round that begins now. */
  watch(): Racers {
    this.round++;
    this.waits = this.waits.filter(
      (wait) =>
        wait.endedIn === undefined || wait.droppedBy.size > 0 || !(wait.isHeard || wait.hasFailed),
    );
    return this.racers;
  }

  /** A spare wait goes on as this one, unless either has a deadline to keep. */
  waitFor(
    name: string,
    hasTimeout: boolean,
    begin: (onEvent: (data: unknown) => void) => Promise<unknown>,
  ): Promise<unknown> {
    const earlier = this.waits.filter((wait) => wait.name === name);
    if (earlier.some(({ droppedBy }) => droppedBy.size > 0)) this.fault ??= dropped(name);
    const spares = earlier.filter(({ isSpare }) => isSpare);
    const spare =
      spares.find(({ endedIn }) => endedIn !== undefined) ??
      spares.find((one) => !one.hasTimeout && !hasTimeout);
    const wait = spare ?? new EventWait(name, hasTimeout);
    wait.hasLost = false;
    if (!spare) {
      const { step } = wait;
      begin((data) => this.deliver(step.wait, data)).catch((error: unknown) =>
        this.fail(step.wait, error),
      );
      this.waits.push(wait);
    }
    return new EventPromise(wait);
  }

  /** The event may have come just before the run heard of a later wait. */
  private deliver(wait: EventWait, data: unknown): void {
    const taker = (wait.isSpare && this.openAfter(wait)) || wait;
    [wait.step, taker.step] = [taker.step, wait.step];
    wait.step.wait = wait;
    taker.endedIn = this.round;
    taker.resolve(data);
  }

  private fail(wait: EventWait, error: unknown): void {
    wait.endedIn = this.round;
    wait.hasFailed = true;
    wait.reject(error);
  }

  private openAfter(wait: EventWait): EventWait | undefined {
    return this.waits
      .slice(this.waits.indexOf(wait) + 1)
      .find(
        ({ name, endedIn, isSpare }) => name === wait.name && endedIn === undefined && !isSpare,
      );
  }

  private run(kind: keyof Racers, given: Iterable<unknown>): Promise<unknown> {
    const entrants = [...given];
    const waits = entrants.map((one) => (one instanceof EventPromise ? one.wait : undefined));
    const promises = entrants.map((one) =>
      one instanceof EventPromise ? one.inner : Promise.resolve(one),
    );
    let outliving: EventWait[] | undefined;
    const end = (i: number): void => {
      const [entrant, wait] = [entrants[i], waits[i]];
      // An async function does not show which wait is in it. A step of `flow` has none.
      if (outliving)
        return this.noteDrop(
          entrant,
          wait ? [wait] : Symbol.toPrimitive in Object(entrant) ? [] : outliving,
        );
      outliving = this.waits.filter(({ endedIn }) => endedIn === undefined);
      for (const one of waits) if (one) Object.assign(one, { races: one.races - 1, hasLost: true });
      if (wait) wait.isHeard = true;
      for (const { droppedBy } of this.waits) droppedBy.delete(entrant);
    };
    for (const wait of waits) if (wait) wait.races++;
    for (const [i, promise] of promises.entries())
      promise.then(
        () => end(i),
        () => kind === 'race' && !outliving && end(i),
      );
    return native[kind](promises);
  }

  /** The body's own code has had such an event, so it cannot be handed on. */
  private noteDrop(loser: unknown, suspects: EventWait[]): void {
    const isBare = loser instanceof EventPromise && loser.inner === loser.wait.event;
    for (const wait of isBare ? [] : suspects) {
      if (wait.endedIn !== this.round || wait.hasFailed || !wait.isHeard) continue;
      wait.droppedBy.add(loser);
      if (this.openAfter(wait)) this.fault ??= dropped(wait.name);
    }
  }
}
