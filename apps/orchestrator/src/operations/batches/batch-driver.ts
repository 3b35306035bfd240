import type { Incoming, Refusal } from '@belay/bus';
import { BelayError, type Bodies } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { RunQuota } from '../../core/runs/run-quota.ts';
import { StartTurns } from '../../core/runs/start-turns.ts';
import { BatchRows } from './batch-rows.ts';
import { BatchRuns } from './batch-runs.ts';
import type { Step } from './decide-steps.ts';
import { type BatchRow, hasWork, type Item, queuedOf } from './state.ts';

/** Of each kind of work. It bounds a step's time, and the items in the batch's row. */
const IN_A_STEP = 100;
/** A retry holds a whole journal in memory, and a start its input. */
const AT_ONCE = { light: 25, heavy: 1 };

type Due = Incoming<Bodies['batches']>;

/** Takes a batch's steps: it does what the row has decided, looks at runs, and reports back. */
@Injectable()
export class BatchDriver {
  constructor(
    private readonly rows: BatchRows,
    private readonly runs: BatchRuns,
    private readonly quota: RunQuota,
    private readonly turns: StartTurns,
  ) {}

  /** `andThen` is given each batch that has taken its step. */
  async onDue(
    messages: Due[],
    andThen?: (key: Key, batch: BatchRow) => Promise<void>,
  ): Promise<Refusal[]> {
    const byBatch = new Map<string, Due[]>();
    for (const message of messages) {
      const name = `${message.tenant}/${message.body.batchId}`;
      if (!byBatch.get(name)?.push(message)) byBatch.set(name, [message]);
    }
    const served = [...byBatch.values()].map(async (own): Promise<Refusal[]> => {
      const [{ tenant, body, mayDefer }] = own as [Due];
      const key = { tenant, id: body.batchId };
      let batch = await this.rows.host.read(key);
      if (batch?.isHeavy && mayDefer)
        return own.map((message) => ({ message, reason: 'It is large.', isDeferred: true }));
      const indexes = [...new Set(own.flatMap((message) => message.body.index ?? []))];
      do batch &&= await this.advance(key, batch, indexes.splice(0, IN_A_STEP));
      while (indexes.length > 0);
      if (batch) await andThen?.(key, batch);
      return [];
    });
    return (await Promise.all(served)).flat();
  }

  /** One step, which also looks at the runs of `indexes`. The row then asks for the next. */
  async advance(key: Key, known: BatchRow, indexes: number[] = []): Promise<BatchRow> {
    let batch = known;
    while (indexes.length > 0 || hasWork(batch)) {
      const step = await this.stepOf(key, batch, indexes);
      const { state, events } = await this.rows.host.submit(key, { type: 'step', ...step });
      batch = state as BatchRow;
      if (events.length > 0) break;
    }
    return batch;
  }

  private async stepOf(key: Key, batch: BatchRow, indexes: number[]): Promise<Step> {
    const { revision, unsaved, checkedTo, retry, counts, cancelledBy } = batch;
    await this.rows.saveItems(key, unsaved);
    const starting = unsaved.flatMap(({ index, status }) => (status === 'running' ? index : []));
    const [items, open, failures, share] = await Promise.all([
      this.rows.itemsAt(key, batch, [...indexes, ...starting]),
      checkedTo === undefined ? [] : this.rows.itemsAfter(key, 'open', checkedTo, IN_A_STEP),
      retry && counts.again > 0 && !cancelledBy
        ? this.rows.itemsAfter(key, 'failed', retry.after, IN_A_STEP)
        : [],
      queuedOf(batch) > 0 ? this.shareOf(key.tenant) : 0,
    ]);
    for (const item of open) items.set(item.index, item);
    const looks = await this.lookAt(key, batch, [...items.values()]);
    return { revision, looks, checkedTo: open[IN_A_STEP - 1]?.index, failures, share };
  }

  private async lookAt(key: Key, batch: BatchRow, items: Item[]): Promise<Step['looks']> {
    const looks: Step['looks'] = [];
    while (items.length > 0) {
      const some = items
        .splice(0, AT_ONCE[batch.isHeavy ? 'heavy' : 'light'])
        .map(async (item) => ({ item, seen: await this.runs.look(key, batch, item) }));
      looks.push(...(await Promise.all(some)));
    }
    return looks;
  }

  /** It starts few at a time while other tenants are active, and none past its tenant's quota. */
  private shareOf(tenant: string): Promise<number> {
    return this.quota.admit(tenant).then(
      () => Math.min(this.turns.shareOf(tenant), IN_A_STEP),
      (error: unknown) => (error instanceof BelayError ? 0 : Promise.reject(error)),
    );
  }
}
