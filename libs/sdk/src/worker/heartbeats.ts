import type { ClaimedCall, Leases } from '@belay/messages';
import type { Transport } from '../transport.ts';

const CHECK_EVERY_MS = 100;
/** Also the longest that a cancel takes to reach a running tool. */
const LONGEST_PAUSE_MS = 5000;

interface Kept {
  call: ClaimedCall;
  dueAt: number;
  onLost(): void;
}

const nextBeat = ({ leaseSeconds }: ClaimedCall): number =>
  Date.now() + Math.min((leaseSeconds * 1000) / 3, LONGEST_PAUSE_MS);

/** Renews the leases of running calls, those that are due together in one request. */
export class Heartbeats {
  private readonly kept = new Set<Kept>();
  private readonly stopping = new AbortController();
  /** Only while a call runs, so that an idle worker keeps no process alive. */
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Gives a function that stops renewing it. */
  keep(call: ClaimedCall, onLost: () => void): () => void {
    const kept = { call, dueAt: nextBeat(call), onLost };
    this.kept.add(kept);
    this.timer ??= setInterval(() => void this.beat(), CHECK_EVERY_MS);
    return () => void this.kept.delete(kept);
  }

  stop(): void {
    clearInterval(this.timer);
    this.stopping.abort();
  }

  private async beat(): Promise<void> {
    if (this.kept.size === 0) this.timer = void clearInterval(this.timer);
    const due = [...this.kept].filter(({ dueAt }) => dueAt <= Date.now());
    if (due.length === 0) return;
    for (const kept of due) kept.dueAt = Infinity;
    const { signal } = this.stopping;
    try {
      const body = { items: due.map(({ call: { id, lease } }) => ({ id, lease })) };
      const { items } = await this.transport.send<Leases>('POST', '/v1/tool-calls/heartbeat', {
        body,
        signal,
      });
      for (const [i, kept] of due.entries())
        if (!items[i]?.held && this.kept.delete(kept)) kept.onLost();
    } catch (error) {
      if (!signal.aborted) this.onError(error);
    }
    for (const kept of due) kept.dueAt = nextBeat(kept.call);
  }
}
