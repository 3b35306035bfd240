import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { MAX_WORKER_BATCH, messageOf, type Settlement } from '@belay/messages';
import { isPassing, type Transport } from '../transport.ts';

const PAUSE_AFTER_ERROR_MS = 1000;

/** Delivers results, those that are ready together in one request. A result outlasts an outage. */
export class Settler {
  private gathering: { items: Settlement[]; sent: Promise<void> } | undefined;

  constructor(
    private readonly transport: Transport,
    private readonly onError: (error: unknown) => void,
    private readonly stopping: AbortSignal,
  ) {}

  settle(item: Settlement): Promise<void> {
    if (!this.gathering || this.gathering.items.length === MAX_WORKER_BATCH) {
      const items: Settlement[] = [];
      const sent = nextTurn().then(() => {
        if (this.gathering?.items === items) this.gathering = undefined;
        return this.send(items);
      });
      this.gathering = { items, sent };
    }
    this.gathering.items.push(item);
    return this.gathering.sent;
  }

  private async send(items: Settlement[]): Promise<void> {
    for (; ; await sleep(PAUSE_AFTER_ERROR_MS)) {
      try {
        await this.transport.send('POST /v1/tool-calls/settle', { body: { items } });
        return;
      } catch (error) {
        if (!isPassing(error)) return this.sendApart(items, error);
        this.onError(error);
        if (this.stopping.aborted) return;
      }
    }
  }

  /** A result that is too large or too deep must not cost the others theirs. */
  private async sendApart(items: Settlement[], refusal: unknown): Promise<void> {
    if (items.length > 1) return void (await Promise.all(items.map((item) => this.send([item]))));
    if (items[0]?.ahead) return this.send([{ ...items[0], ahead: undefined }]);
    this.onError(refusal);
    for (const { id, lease } of items.filter(({ error }) => !error)) {
      await this.send([
        { id, lease, error: { message: messageOf(refusal), outcomeUnknown: true } },
      ]);
    }
  }
}
