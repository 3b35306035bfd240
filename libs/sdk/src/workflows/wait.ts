import type { Proposal } from './execution.ts';
import { NO_TEXT } from './json.ts';

/** A wait for an event, or a sleep. It is withdrawn when it has lost its races, and begins anew if the body comes back to it. */
export class Wait {
  private settle!: { resolve(data: unknown): void; reject(error: unknown): void };
  readonly outcome = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
  state: 'open' | 'withdrawn' | 'fulfilled' | 'rejected' = 'withdrawn';
  /** The open races that it is in, and the ends of its chains of `then` that are in none. */
  private readonly listeners = new Set<unknown>();
  private hasLost = false;

  constructor(
    private readonly propose: (terms: Pick<Proposal, 'read' | 'loser'>) => Promise<unknown>,
    readonly eventName?: string,
  ) {
    // It may fail before the body comes to await it.
    this.outcome.catch(() => undefined);
    this.begin();
  }

  listen(listener: unknown, inPlaceOf: unknown): void {
    this.listeners.delete(inPlaceOf);
    this.listeners.add(listener);
    if (this.state === 'withdrawn') this.begin();
  }

  leave(race: unknown): void {
    this.listeners.delete(race);
    this.hasLost = true;
  }

  private begin(): void {
    const end = (state: Wait['state'], settle: (value: unknown) => void) => (value: unknown) => {
      this.state = state;
      settle(value);
    };
    const loser = {
      isLeft: () => this.hasLost && this.listeners.size === 0,
      withdraw: () => void (this.state = 'withdrawn'),
    };
    // What a model is told of a sleep would pass for the event that it races.
    const read = end('fulfilled', (data) =>
      this.settle.resolve(this.eventName === undefined ? undefined : data),
    );
    this.propose({ read, loser }).catch(end('rejected', this.settle.reject));
    this.state = 'open';
  }
}

/** What a wait gives the body, and what follows from that with `then`. Being no plain promise, it sees each `await`. */
export class WaitPromise extends Promise<unknown> {
  static override readonly [Symbol.species] = Promise;

  constructor(
    readonly wait: Wait,
    readonly inner = wait.outcome,
  ) {
    void super(() => undefined);
    void Object.assign(this, NO_TEXT);
  }

  override then<A, B>(
    onResult?: ((data: unknown) => A | PromiseLike<A>) | null,
    onFailure?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const next = new WaitPromise(this.wait, this.inner.then(onResult, onFailure));
    this.wait.listen(next, this);
    return next as Promise<A | B>;
  }
}
