import { Durable, RowStorage } from '@belay/durable';
import { canonicalJson } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { keyOfInput } from './batch-rows.ts';

/** A row is written once, and once more to empty it. So a late copy of a page brings nothing back. */
const [FILLED, EMPTIED] = [1, 2];
/** Of rows that may be large. */
const READ_AT_ONCE = { light: 250, heavy: 2 };

/** The inputs of batches, a row each. */
@Injectable()
export class StoredInputs {
  private readonly rows: RowStorage<{ input?: unknown }>;

  constructor(durable: Durable) {
    this.rows = new RowStorage(durable.store, { name: 'batch_inputs', format: 1 });
  }

  async put(batch: Key, from: number, inputs: unknown[]): Promise<void> {
    await this.rows.put(
      inputs.map((input, i) => ({
        key: keyOfInput(batch, from + i),
        version: FILLED,
        state: { input },
      })),
    );
  }

  /** Undefined if it was erased. */
  async get(batch: Key, index: number): Promise<unknown> {
    const [row] = await this.rows.get([keyOfInput(batch, index)]);
    return row?.input;
  }

  /** The index of the first that differs from what is stored. One that was erased differs from none. */
  async firstOther(
    batch: Key,
    from: number,
    inputs: unknown[],
    isHeavy = false,
  ): Promise<number | undefined> {
    const count = READ_AT_ONCE[isHeavy ? 'heavy' : 'light'];
    for (let start = 0; start < inputs.length; start += count) {
      const some = inputs.slice(start, start + count);
      const rows = await this.rows.get(some.map((_, i) => keyOfInput(batch, from + start + i)));
      const at = rows.findIndex(
        (row, i) => row?.input !== undefined && canonicalJson(row.input) !== canonicalJson(some[i]),
      );
      if (at >= 0) return from + start + at;
    }
    return undefined;
  }

  async empty(batch: Key, index: number): Promise<void> {
    const key = keyOfInput(batch, index);
    await this.rows.put([{ key, version: EMPTIED, state: {} }]);
    await this.rows.forgetLargeBodies([key]);
  }

  remove(batch: Key, indexes: number[]): Promise<void> {
    return this.rows.remove(indexes.map((index) => keyOfInput(batch, index)));
  }
}
