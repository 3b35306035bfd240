import type { Clock } from '@belay/durable';
import type { Arrival } from '../calls/tool-calls.ts';
import { type Interest, patienceFor } from './interest.ts';

/** For a worker that is full, or has stopped. Later messages of the topic wait as long. */
const GIVE_UP_AFTER_MS = 100;

interface Nearby {
  tenant: string;
  interest: Interest;
  onBack?(): void;
}

/**
 * The workers of this process that are between two claims. A call that waits for one is
 * claimed as it is stored, and starts no later. A worker elsewhere may ask another replica next, so none waits for it.
 */
export class NearbyWorkers {
  private readonly expected = new Map<string, Nearby>();

  constructor(private readonly clock: Clock) {}

  expect(name: string, worker: Omit<Nearby, 'onBack'>): void {
    if (!this.expected.has(name)) this.expected.set(name, worker);
  }

  forget(name: string): void {
    this.expected.get(name)?.onBack?.();
    this.expected.delete(name);
  }

  /** Undefined unless one worker would take them all, since the others could start now. */
  untilBack(arrivals: Arrival[]): Promise<void> | undefined {
    for (const [name, worker] of arrivals.length > 0 ? this.expected : []) {
      const wants = ({ tenant, lane }: Arrival): boolean =>
        tenant === worker.tenant && patienceFor(worker.interest, lane) === 0;
      if (worker.onBack || !arrivals.every(wants)) continue;
      return new Promise((resolve) => {
        const cancel = this.clock.after(GIVE_UP_AFTER_MS, () => this.forget(name));
        worker.onBack = () => (cancel(), resolve());
      });
    }
    return undefined;
  }
}
