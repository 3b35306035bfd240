import { BelayError, type ClaimedCall, MAX_PROGRESS_CHARACTERS, messageOf } from '@belay/messages';
import type { Transport } from '../transport.ts';

const CHECK_EVERY_MS = 100;
/** Also the longest that a cancel takes to reach a running tool. */
const LONGEST_PAUSE_MS = 5000;
/** Later beats have taken its place by then. */
const GIVE_UP_AFTER_MS = LONGEST_PAUSE_MS;
/** Each report is a write to the run's journal. */
const REPORT_EVERY_MS = 250;
const COMPLAIN_AFTER_MS = 30_000;

interface Kept {
  call: ClaimedCall;
  dueAt: number;
  progress?: unknown;
  reportedAt?: number;
  onLost(): void;
}

const nextBeat = ({ leaseSeconds }: ClaimedCall): number =>
  performance.now() + Math.min((leaseSeconds * 1000) / 3, LONGEST_PAUSE_MS);

/** Renews the leases of running calls, those that are due together in one request. No beat waits for the one before it. */
export class Heartbeats {
  private readonly kept = new Set<Kept>();
  private readonly open = new Set<AbortController>();
  private unansweredSince: number | undefined;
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

  /** It goes with the next beat, which it brings forward. A bad value must not fail a tool that has had its effect. */
  report(call: ClaimedCall, value: unknown): void {
    const kept = [...this.kept].find((one) => one.call === call);
    if (!kept) return;
    try {
      const text = JSON.stringify(value) ?? 'null';
      if (text.length > MAX_PROGRESS_CHARACTERS)
        throw new Error(`As JSON, it may have ${MAX_PROGRESS_CHARACTERS} characters.`);
      kept.progress = JSON.parse(text);
      kept.dueAt = Math.min(kept.dueAt, (kept.reportedAt ?? -Infinity) + REPORT_EVERY_MS);
    } catch (error) {
      this.onError(new Error(`The progress of ${call.tool} was left out. ${messageOf(error)}`));
    }
  }

  stop(): void {
    clearInterval(this.timer);
    this.unansweredSince = undefined;
    for (const request of this.open) request.abort();
  }

  private async beat(): Promise<void> {
    if (this.kept.size === 0) this.timer = this.unansweredSince = void clearInterval(this.timer);
    const due = [...this.kept].filter(({ dueAt }) => dueAt <= performance.now());
    if (due.length === 0) return;
    for (const kept of due)
      Object.assign(kept, { dueAt: nextBeat(kept.call), reportedAt: performance.now() });
    const request = new AbortController();
    const late = setTimeout(() => request.abort(), GIVE_UP_AFTER_MS);
    this.open.add(request);
    this.unansweredSince ??= performance.now();
    try {
      const body = {
        items: due.map(({ call: { id, lease }, progress }) => ({ id, lease, progress })),
      };
      const { items } = await this.transport.send('POST /v1/tool-calls/heartbeat', {
        body,
        signal: request.signal,
      });
      this.unansweredSince = undefined;
      for (const [i, kept] of due.entries())
        if (!items[i]?.held && this.kept.delete(kept)) kept.onLost();
    } catch (error) {
      if (request.signal.aborted) this.complainIfLong();
      else this.onError(error);
    }
    clearTimeout(late);
    this.open.delete(request);
  }

  private complainIfLong(): void {
    if (performance.now() - (this.unansweredSince ?? Infinity) < COMPLAIN_AFTER_MS) return;
    this.unansweredSince = undefined;
    const message = 'Belay has answered no heartbeat for 30 s. Check that it is running.';
    this.onError(new BelayError('unavailable', message));
  }
}
