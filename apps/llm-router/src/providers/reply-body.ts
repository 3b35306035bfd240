import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { type Listener, ProviderFailure } from './provider.ts';

/** Of one document or event. It holds the longest answer several times. */
export const MAX_DOCUMENT_BYTES = 16 * 2 ** 20;
export const MAX_CALLS_IN_ANSWER = 1000;
/** After so much, others get the event loop. */
const BYTES_IN_A_TURN = 64 * 1024;

/**
 * Replies that trickle in share so many reads a second. A read costs far more than a word, so with
 * very many open each takes several words at a time, and a new reply finds the event loop free.
 */
const TRICKLE = { afterMs: 1000, belowBytes: 16 * 1024, readsASecond: 3000, leastWaitMs: 10 };
let nextTrickleAt = 0;

function msToTrickleTurn(now: number): number {
  nextTrickleAt = Math.max(now, nextTrickleAt) + 1000 / TRICKLE.readsASecond;
  return Math.round(nextTrickleAt - now);
}

/** No outage: one prompt can bring it about, so it must not open the breaker that all tenants share. */
export const tooLarge = (): ProviderFailure =>
  new ProviderFailure('unusable', 'The answer was too large to keep.');

/** A reply's text, piece by piece, and no faster than there is room for it. */
export class ReplyBody {
  /** How much memory the reply may need. A reader that keeps less than it reads corrects it. */
  weight = 0;
  private readonly reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  private readonly decoder = new TextDecoder();
  private bytesInTurn = 0;
  private firstReadAt: number | undefined;
  private restMs = 0;

  constructor(
    { body }: Response,
    private readonly listener: Listener,
  ) {
    this.reader = body?.getReader();
  }

  /** Undefined at the end. */
  async next(): Promise<string | undefined> {
    const waiting = this.listener.onBytes?.(this.weight);
    if (waiting) await waiting;
    if (this.bytesInTurn >= BYTES_IN_A_TURN) this.bytesInTurn = await nextTurn(0);
    if (this.restMs >= TRICKLE.leastWaitMs) await sleep(this.restMs);
    const { value } = (await this.reader?.read()) ?? {};
    if (!value) return undefined;
    this.weight += value.length;
    this.bytesInTurn += value.length;
    const now = performance.now();
    const isTrickle =
      now - (this.firstReadAt ??= now) > TRICKLE.afterMs && value.length < TRICKLE.belowBytes;
    this.restMs = isTrickle ? msToTrickleTurn(now) : 0;
    return this.decoder.decode(value, { stream: true });
  }

  async whole(): Promise<string> {
    let text = '';
    for (let piece; (piece = await this.next()) !== undefined;) text += piece;
    return text;
  }

  /** Whether nothing more comes. It needs no room, since it keeps nothing. */
  async end(): Promise<boolean> {
    return (await this.reader?.read())?.done ?? true;
  }

  hangUp(): void {
    this.reader?.cancel().catch(() => undefined);
  }
}
