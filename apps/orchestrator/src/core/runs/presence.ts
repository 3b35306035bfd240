import { randomUUID } from 'node:crypto';
import type { Wakeups } from '@belay/bus';

/** Several times what a broadcast and its answer take. */
const ANSWER_MS = 2000;
const [ASK, HERE] = ['ask ', 'here '];

/**
 * Whether the request that a run names is still open on any replica. A crash leaves no word of its end.
 * A wrong no is safe, since the run's journal gives a reply to one ticket alone.
 */
export class Presence {
  private readonly self = randomUUID().slice(0, 13);
  private readonly open = new Set<string>();
  private readonly asked = new Map<string, { answer: Promise<boolean>; hear(): void }>();
  private count = 0;

  constructor(private readonly wakeups: Wakeups) {
    wakeups.onWake = (key) => {
      if (key.startsWith(HERE)) this.asked.get(key.slice(HERE.length))?.hear();
      else if (key.startsWith(ASK) && this.open.has(key.slice(ASK.length)))
        wakeups.wake(HERE + key.slice(ASK.length));
    };
  }

  /** Gives `work` a ticket that is open for as long as it takes. */
  async during<Result>(work: (ticket: string) => Promise<Result>): Promise<Result> {
    const ticket = `${this.self}.${++this.count}`;
    this.open.add(ticket);
    return work(ticket).finally(() => this.open.delete(ticket));
  }

  async isOpen(ticket: string | undefined): Promise<boolean> {
    if (!ticket || ticket.startsWith(this.self)) return this.open.has(ticket ?? '');
    return (this.asked.get(ticket) ?? this.ask(ticket)).answer;
  }

  private ask(ticket: string): { answer: Promise<boolean> } {
    let hear = (): void => undefined;
    const answer = new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, ANSWER_MS, false);
      hear = () => (clearTimeout(timer), resolve(true));
    }).finally(() => this.asked.delete(ticket));
    this.asked.set(ticket, { answer, hear });
    this.wakeups.wake(ASK + ticket);
    return { answer };
  }
}
