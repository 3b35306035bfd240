import { type Settings, TenantSettings } from '@belay/access';
import { Durable, type Host, newestFirstAt, RowStorage } from '@belay/durable';
import type { Key, Listing } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { userKeyOf } from '../../core/machine/thread/on-thread.ts';
import { type BatchInput, batchMachine } from './batch-machine.ts';
import type { BatchRow, Item } from './state.ts';

type BatchIndex = 'all' | 'user';
type StoredItem = Item & { batchId: string };

/** No batch's id has a slash. It is also the item's position, so it sorts by index. */
export const keyOfInput = ({ tenant, id }: Key, index: number): Key => ({
  tenant,
  id: `${id}/${String(index).padStart(7, '0')}`,
});

function listingOfBatch(batch: BatchRow): Listing<BatchIndex> | undefined {
  const { id, createdAt, fields, erasure } = batch;
  if (erasure) return undefined;
  const user = fields.user && userKeyOf(fields.user);
  return { position: newestFirstAt(createdAt, id), keys: { all: 'all', user } };
}

function listingOfItem({ batchId, index, status }: StoredItem): Listing<'status'> | undefined {
  if (status === 'completed' || status === 'cancelled') return undefined;
  return {
    position: keyOfInput({ tenant: '', id: batchId }, index).id,
    keys: { status: `${batchId} ${status === 'failed' ? 'failed' : 'open'}` },
  };
}

/** Where batches and their items are stored. An item's row follows its batch's, by one step at most. */
@Injectable()
export class BatchRows {
  readonly batches: RowStorage<BatchRow, BatchIndex>;
  readonly host: Host<BatchRow, BatchInput, BatchRow, Settings>;
  private readonly items: RowStorage<StoredItem, 'status'>;

  constructor(durable: Durable, settings: TenantSettings) {
    this.batches = new RowStorage(durable.store, batchMachine, {
      indexes: ['all', 'user'],
      listing: listingOfBatch,
    });
    this.host = durable.hostRows(batchMachine, this.batches, settings.of);
    this.items = new RowStorage(
      durable.store,
      { name: 'batch_items', format: 1 },
      { indexes: ['status'], listing: listingOfItem },
    );
  }

  /** A write that does not land has been made before. */
  async saveItems(key: Key, items: Item[]): Promise<void> {
    if (items.length === 0) return;
    await this.items.put(
      items.map((item) => ({
        key: keyOfInput(key, item.index),
        version: item.version,
        state: { ...item, batchId: key.id },
      })),
    );
  }

  /** Each at least as it is in `batch`. One that has not been started has none. */
  async itemsAt(key: Key, batch: BatchRow, indexes: number[]): Promise<Map<number, Item>> {
    const unsaved = new Map(batch.unsaved.map((item) => [item.index, item]));
    const others = indexes.filter((index) => index < batch.next && !unsaved.has(index));
    const keys = others.map((index) => keyOfInput(key, index));
    const stored = keys.length > 0 ? await this.items.get(keys) : [];
    const items = [...stored, ...indexes.map((index) => unsaved.get(index))];
    return new Map(items.flatMap((item) => (item ? [[item.index, item]] : [])));
  }

  async itemsAfter(
    key: Key,
    kind: 'open' | 'failed',
    index: number,
    limit: number,
  ): Promise<Item[]> {
    const found = await this.items.find({
      tenant: key.tenant,
      index: 'status',
      anyOf: [`${key.id} ${kind}`],
      after: index < 0 ? undefined : keyOfInput(key, index).id,
      limit,
    });
    return found.map(({ state }) => state);
  }

  removeItems(key: Key, indexes: number[]): Promise<void> {
    return this.items.remove(indexes.map((index) => keyOfInput(key, index)));
  }
}
