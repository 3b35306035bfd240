import { setTimeout as sleep } from 'node:timers/promises';
import { commandTo, type Outgoing, spansTo } from '@belay/bus';
import { Durable, readStored } from '@belay/durable';
import type { Bodies, CommandRef, Format, ModelFinished } from '@belay/messages';
import type { Key, Table } from '@belay/store';
import { spansOfAttempts } from '@belay/telemetry';
import { Injectable } from '@nestjs/common';

const FORMAT: Format = { name: 'embedding_replies', format: 1 };
const LOOK_EVERY_MS = 100;
/** By then its asker has taken it, or has died. */
const KEPT_MS = 10_000;

type Reply = Extract<Bodies['knowledge'], { type: 'model.finished' | 'hold.ready' }>;

/** Brings the ledger's and the router's replies to whoever waits for them, on any replica. */
@Injectable()
export class Replies {
  private readonly table: Table;
  private readonly waiting = new Map<string, (reply: Reply) => void>();

  constructor(private readonly durable: Durable) {
    this.table = durable.store.table(FORMAT.name);
    durable.every(KEPT_MS, 'dropping old embeddings', async () => {
      const keys = await this.table.due(durable.clock.now(), 1000);
      for (const { tenant, reply } of await this.take(keys)) await this.drop(tenant, reply);
    });
  }

  async deliver(tenant: string, reply: Reply, traceparent?: string): Promise<void> {
    if (reply.type === 'model.finished') await this.closeHold(tenant, reply, traceparent);
    const waiter = this.waiting.get(`${tenant}/${reply.id}`);
    if (waiter) return waiter(reply);
    const body = JSON.stringify({ v: FORMAT.format, reply });
    const dueAt = this.durable.clock.now() + KEPT_MS;
    await this.table.put([{ tenant, id: `${reply.id}/${reply.type}`, version: 1, body, dueAt }]);
  }

  /** Undefined when the time is up. */
  async ask(
    request: Outgoing,
    ref: CommandRef,
    patienceMs: number,
  ): Promise<ModelFinished | undefined> {
    const { tenant } = request;
    const deadline = performance.now() + patienceMs;
    const keys = ['model.finished', 'hold.ready'].map((type) => ({
      tenant,
      id: `${ref.id}/${type}`,
    }));
    const heard: Reply[] = [];
    let wake = (): void => undefined;
    this.waiting.set(`${tenant}/${ref.id}`, (reply) => (heard.push(reply), wake()));
    try {
      await this.durable.send([request]);
      while (performance.now() < deadline && !this.durable.isStopped()) {
        if (heard.length === 0)
          await Promise.race([
            sleep(LOOK_EVERY_MS),
            new Promise<void>((resume) => (wake = resume)),
          ]);
        const reply = heard.shift() ?? (await this.take(keys))[0]?.reply;
        if (reply?.type === 'model.finished') return reply;
        if (reply) await this.durable.send([request]);
      }
      await this.durable.send([commandTo('models', request, { type: 'model.withdraw', ...ref })]);
      return undefined;
    } finally {
      this.waiting.delete(`${tenant}/${ref.id}`);
    }
  }

  private async take(keys: Key[]): Promise<{ tenant: string; reply: Reply }[]> {
    const rows = await this.table.get(keys);
    const found = keys.flatMap((key, i) =>
      rows[i] ? { ...key, reply: readStored<{ reply: Reply }>(FORMAT, rows[i].body).reply } : [],
    );
    if (found.length > 0) await this.table.remove(found.map(({ tenant, id }) => ({ tenant, id })));
    return found;
  }

  /** Also sends the spans. Both are due whether or not the asker still waits. */
  private closeHold(tenant: string, reply: ModelFinished, traceparent?: string): Promise<void> {
    const { id, runId, hold, charge } = reply;
    const close = { id, runId, grant: hold?.grant ?? 0, charges: charge ? [charge] : [] };
    const spans = spansOfAttempts('embeddings', traceparent, reply);
    return this.durable.send([
      commandTo('ledger', { tenant }, { type: 'hold.close', ...close }),
      ...(spans.length > 0 ? [spansTo({ tenant, runId }, spans)] : []),
    ]);
  }

  /** The ledger must not keep a place in line for an asker that has gone. */
  private async drop(tenant: string, { type, id, runId }: Reply): Promise<void> {
    if (type === 'hold.ready')
      await this.durable.send([commandTo('ledger', { tenant }, { type: 'hold.leave', id, runId })]);
  }
}
