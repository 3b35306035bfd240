import { newestFirstAt } from '@belay/durable';
import type { Actor } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { userKeyOf } from '../../core/machine/thread/on-thread.ts';
import { Runs } from '../../core/runs/runs.ts';
import { Erasures } from '../erasures/erasures.ts';
import { BatchRows } from './batch-rows.ts';
import { type BatchRow, isErasing, runIdOf } from './state.ts';
import { StoredInputs } from './stored-inputs.ts';

const ERASED_IN_A_STEP = 200;
const BATCHES_IN_A_READ = 200;

/** Erases batches: those that an admin names, those of an erased user, and those that have been kept long enough. */
@Injectable()
export class BatchErasures {
  constructor(
    private readonly rows: BatchRows,
    private readonly inputs: StoredInputs,
    private readonly runs: Runs,
    private readonly erasures: Erasures,
  ) {}

  async ofUser(tenant: string, user: string, by: Actor): Promise<void> {
    for (const id of await this.rows.batches.idsOf(tenant, 'user', [userKeyOf(user)]))
      await this.rows.host.submit({ tenant, id }, { type: 'erase', by, withRuns: true });
  }

  /** Those that had ended by then, or whose inputs had stopped coming. */
  async olderThan(tenant: string, cutoff: number, by: Actor): Promise<void> {
    for (let after: string | undefined = newestFirstAt(cutoff); after;) {
      const query = { tenant, index: 'all' as const, anyOf: ['all'], limit: BATCHES_IN_A_READ };
      const found = await this.rows.batches.findReadable({ ...query, after });
      for (const { id, endedAt, received, total, movedAt } of found.map(({ state }) => state))
        if ((endedAt ?? (received < total ? movedAt : Infinity)) <= cutoff)
          await this.rows.host.submit({ tenant, id }, { type: 'erase', by, withRuns: false });
      after = found[BATCHES_IN_A_READ - 1]?.position;
    }
  }

  /** One page of the inputs. The row then asks for the next. */
  async advance(key: Key, batch: BatchRow): Promise<void> {
    if (!batch.erasure || !isErasing(batch)) return;
    const { by: actor, withRuns, next: from } = batch.erasure;
    const length = Math.min(ERASED_IN_A_STEP, batch.total - from);
    const indexes = Array.from({ length }, (_, i) => from + i);
    const items = withRuns ? [...(await this.rows.itemsAt(key, batch, indexes)).values()] : [];
    // An erasure takes a run's other tries along, unless retention has broken their line.
    const runIds = new Set(items.flatMap(({ index, runId }) => [runIdOf(batch, index), runId]));
    await Promise.all(
      [...runIds].map(async (runId) => {
        if (await this.runs.host.read({ tenant: key.tenant, id: runId }))
          await this.erasures.request({ tenant: key.tenant, actor }, { runId });
      }),
    );
    await Promise.all([this.inputs.remove(key, indexes), this.rows.removeItems(key, indexes)]);
    await this.rows.host.submit(key, { type: 'erased', next: from + length });
  }
}
