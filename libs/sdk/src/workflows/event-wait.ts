import { NO_TEXT } from './json.ts';

/** A body's wait for an event. */
export class EventWait {
  resolve!: (data: unknown) => void;
  reject!: (error: unknown) => void;
  readonly event = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));
  /** The round in which it has got its event, or has expired. */
  endedIn?: number;
  hasFailed = false;
  /** The races that it is in, and that are still open. */
  races = 0;
  hasLost = false;
  /** The body has its event, or will get it. */
  isHeard = false;
  /** Losers of races that have ended with its event, which nobody has awaited since. */
  readonly droppedBy = new Set<unknown>();
  /** Whom the run's step for it will serve. Two waits may trade theirs. */
  step: { wait: EventWait } = { wait: this };

  constructor(
    readonly name: string,
    readonly hasTimeout: boolean,
  ) {
    // It may fail before the body comes to await it.
    this.event.catch(() => undefined);
  }

  /** It has lost a race, and the body has not come back to it. */
  get isSpare(): boolean {
    return this.hasLost && !this.isHeard && this.races === 0 && !this.hasFailed;
  }
}

/** What `flow.event` gives, and what follows from that with `then`. Being no plain promise, it sees each `await`. */
export class EventPromise extends Promise<unknown> {
  static override readonly [Symbol.species] = Promise;

  constructor(
    readonly wait: EventWait,
    readonly inner = wait.event,
  ) {
    void super(() => undefined);
    void Object.assign(this, NO_TEXT);
  }

  override then<A, B>(
    onEvent?: ((data: unknown) => A | PromiseLike<A>) | null,
    onFailure?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.wait.isHeard = true;
    return new EventPromise(this.wait, this.inner.then(onEvent, onFailure)) as Promise<A | B>;
  }
}
