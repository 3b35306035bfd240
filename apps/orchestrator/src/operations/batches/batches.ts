import { seesAgent } from '@belay/access';
import { hasFiles } from '@belay/files';
import {
  type Batch,
  type BatchesQuery,
  type BatchInputs,
  type BatchRequest,
  type BatchResult,
  type BatchResultsQuery,
  type BatchRetry,
  BelayError,
  canonicalJson,
  type Page,
  validationFailed,
} from '@belay/messages';
import { digest, type Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { Agents, type Requester } from '../../agents/agents.ts';
import { namingTheId } from '../../core/runs/naming-the-id.ts';
import { Runs } from '../../core/runs/runs.ts';
import { requireValid } from './batch-checks.ts';
import { BatchDriver } from './batch-driver.ts';
import type { BatchInput } from './batch-machine.ts';
import { BatchRows } from './batch-rows.ts';
import { resultOf, viewOf } from './batch-view.ts';
import { conflict } from './decide-requests.ts';
import type { BatchRow, Starter } from './state.ts';
import { StoredInputs } from './stored-inputs.ts';

/** In characters. */
const [LARGE_INPUT, PAGE_SIZE] = [64_000, 4_000_000];
/** So that no one write keeps the store or the event loop for long. */
const STORED_AT_ONCE = 250;
const RUNS_IN_A_READ = 25;

const starterOf = ({ actor, agents, roles }: Requester): Starter => ({ actor, agents, roles });

const isHeavy = (input: unknown): boolean =>
  hasFiles(input) || JSON.stringify(input).length > LARGE_INPUT;

const missing = (id: string): BelayError =>
  new BelayError('not_found', `There is no batch "${id}". Check its id.`);

/** What callers ask of batches. */
@Injectable()
export class Batches {
  constructor(
    private readonly rows: BatchRows,
    private readonly inputs: StoredInputs,
    private readonly driver: BatchDriver,
    private readonly agents: Agents,
    private readonly runs: Runs,
  ) {}

  async start(
    requester: Requester,
    request: BatchRequest,
  ): Promise<{ batch: Batch; isNew: boolean }> {
    const {
      id = this.newId(),
      inputs,
      total = inputs.length,
      budget,
      concurrency,
      ...fields
    } = request;
    const key = { tenant: requester.tenant, id };
    const known = await this.rows.host.read(key);
    await requireValid(this.agents, requester, request, known !== undefined);
    const creation = {
      type: 'create',
      id,
      digest: digest(canonicalJson({ ...fields, total, held: undefined })),
      fields,
      by: starterOf(requester),
      runPrefix: this.runs.newId().slice(0, -5),
      total,
      budget,
      concurrency,
    } as const;
    // First, so that a request that is refused for its inputs changes nothing.
    if (known?.digest === creation.digest)
      await this.requireSame(key, known, { offset: 0, inputs });
    const batch = await this.submit(key, creation)
      .then((made) => this.receive(key, made, { offset: 0, inputs }))
      .catch(namingTheId(id));
    return { batch: viewOf(batch), isNew: !known };
  }

  async add(requester: Requester, id: string, page: BatchInputs): Promise<Batch> {
    const batch = await this.read(requester, id);
    const { total, received } = batch;
    if (page.offset + page.inputs.length > total) {
      const message = `These would go past the batch's total of ${total}. Check offset.`;
      throw validationFailed([{ path: 'inputs', message }]);
    }
    if (page.offset > received)
      throw conflict(id, `has ${received} inputs so far. Send the page with that offset first.`);
    return viewOf(await this.receive({ tenant: requester.tenant, id }, batch, page));
  }

  async get(requester: Requester, id: string): Promise<Batch> {
    return viewOf(await this.read(requester, id));
  }

  async list(requester: Requester, { agent, ...paging }: BatchesQuery): Promise<Page<Batch>> {
    const { items, next } = await this.rows.batches.search(
      { tenant: requester.tenant, index: 'all', anyOf: ['all'], ...paging },
      ({ fields }) =>
        seesAgent(requester, fields.agent) && (agent ?? fields.agent) === fields.agent,
    );
    return { items: items.map(viewOf), next };
  }

  /** Outputs stay in their runs, so that they are stored, and erased, once. */
  async results(
    requester: Requester,
    id: string,
    { after, limit }: BatchResultsQuery,
  ): Promise<Page<BatchResult>> {
    const { tenant } = requester;
    const batch = await this.read(requester, id);
    const from = after === undefined ? 0 : Number(after) + 1;
    const length = Math.min(limit, batch.total - from);
    const indexes = Array.from({ length }, (_, i) => from + i);
    const items = await this.rows.itemsAt({ tenant, id }, batch, indexes);
    const results: BatchResult[] = [];
    for (let size = 0; indexes.length > 0 && size < PAGE_SIZE;) {
      const some = indexes.splice(0, RUNS_IN_A_READ).map(async (index) => {
        const item = items.get(index);
        const run = item && (await this.runs.host.read({ tenant, id: item.runId }));
        return resultOf(batch, index, item, run);
      });
      for (const result of await Promise.all(some)) {
        if (size < PAGE_SIZE) results.push(result);
        size += JSON.stringify(result).length;
      }
    }
    const last = results.at(-1)?.index ?? batch.total;
    return { items: results, next: last + 1 < batch.total ? String(last) : null };
  }

  async retry(requester: Requester, id: string, { budget }: BatchRetry): Promise<Batch> {
    await this.read(requester, id);
    const change = { type: 'retry', by: starterOf(requester), budget } as const;
    return viewOf(await this.submit({ tenant: requester.tenant, id }, change));
  }

  /** It takes the first step itself, so the runs of most batches are cancelled by the answer. */
  async cancel(requester: Requester, id: string): Promise<Batch> {
    await this.read(requester, id);
    const key = { tenant: requester.tenant, id };
    const batch = await this.submit(key, { type: 'cancel', by: requester.actor });
    return viewOf(await this.driver.advance(key, batch));
  }

  /** Gives the batch as it last was. */
  async erase({ tenant, actor: by }: Requester, id: string): Promise<Batch> {
    const change = { type: 'erase', by, withRuns: true } as const;
    const { state, events } = await this.rows.host.submit({ tenant, id }, change);
    if (!state) throw missing(id);
    return viewOf(events[0] ?? state);
  }

  private newId(): string {
    return this.runs.newId().replace('run', 'batch');
  }

  private async read(requester: Requester, id: string): Promise<BatchRow> {
    const batch = await this.rows.host.read({ tenant: requester.tenant, id });
    if (!batch || !seesAgent(requester, batch.fields.agent)) throw missing(id);
    if (batch.erasure) throw new BelayError('not_found', `The batch "${id}" was erased.`);
    return batch;
  }

  private async submit(key: Key, input: BatchInput): Promise<BatchRow> {
    return (await this.rows.host.submit(key, input)).state as BatchRow;
  }

  /** Compares the part of a page that has come before, and stores the rest. */
  private async receive(key: Key, known: BatchRow, page: BatchInputs): Promise<BatchRow> {
    for (let batch = known; ;) {
      await this.requireSame(key, batch, page);
      const from = batch.received;
      const fresh = page.inputs.slice(from - page.offset);
      if (fresh.length === 0) return batch;
      batch = await this.submit(key, { type: 'claim', from, digest: digest(canonicalJson(fresh)) });
      if (batch.received !== from) continue;
      for (let i = 0; i < fresh.length; i += STORED_AT_ONCE)
        await this.inputs.put(key, from + i, fresh.slice(i, i + STORED_AT_ONCE));
      const count = from + fresh.length;
      batch = await this.submit(key, { type: 'received', count, isHeavy: fresh.some(isHeavy) });
      // The erasure may have passed these places while they were still empty.
      if (batch.erasure)
        await this.inputs.remove(
          key,
          fresh.map((_, i) => from + i),
        );
      return batch;
    }
  }

  private async requireSame(
    key: Key,
    batch: BatchRow,
    { offset, inputs }: BatchInputs,
  ): Promise<void> {
    const repeated = inputs.slice(0, batch.received - offset);
    const index = await this.inputs.firstOther(key, offset, repeated, batch.isHeavy);
    if (index !== undefined)
      throw conflict(key.id, `exists, with another input at index ${index}. Use a new id.`);
  }
}
