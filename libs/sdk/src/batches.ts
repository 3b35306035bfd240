import { setTimeout as sleep } from 'node:timers/promises';
import type { Batch, BatchRequest, BatchResult as AnyResult } from '@belay/messages';
import { refuse } from './checks.ts';
import type { Transport } from './transport.ts';

/** A page ends at either. The bytes leave room below the limit of a request. */
const PAGE = { inputs: 1000, bytes: 1_000_000 };
const POLL_MS = { first: 25, longest: 1000 };

export type BatchOptions = Omit<BatchRequest, 'agent' | 'inputs'>;
export type BatchInputs<Input> = Iterable<Input> | AsyncIterable<Input>;
export type BatchRef = string | { id: string };
export type BatchResult<Output = unknown> = Omit<AnyResult, 'output'> & { output: Output | null };

export interface BatchWaitOptions {
  /** Ends the wait, and leaves the batch as it is. */
  signal?: AbortSignal;
  /** Is given the batch each time that it has been read. */
  onProgress?(batch: Batch): unknown;
}

const idOf = (batch: BatchRef): string => (typeof batch === 'string' ? batch : batch.id);

async function* pagesOf(inputs: BatchInputs<unknown>): AsyncGenerator<unknown[]> {
  let [page, bytes]: [unknown[], number] = [[], 0];
  for await (const input of inputs) {
    const size = Buffer.byteLength(JSON.stringify(input) ?? '');
    if (page.length === PAGE.inputs || (page.length > 0 && bytes + size > PAGE.bytes)) {
      yield page;
      [page, bytes] = [[], 0];
    }
    page.push(input);
    bytes += size;
  }
  if (page.length > 0) yield page;
}

/** Holds one page at a time, so the inputs may come from a stream. */
export async function sendBatch(
  transport: Transport,
  request: Omit<BatchRequest, 'inputs'> & { id: string },
  inputs: BatchInputs<unknown>,
): Promise<Batch> {
  if (typeof inputs !== 'object') refuse('inputs', 'Give a list, with one input for each run.');
  const total = request.total ?? (Array.isArray(inputs) ? inputs.length : undefined);
  if (total === undefined) refuse('total', 'Give the number of inputs, or give them as an array.');
  let batch: Batch | undefined;
  let offset = 0;
  for await (const page of pagesOf(inputs)) {
    batch = await (batch
      ? transport.send('POST /v1/batches/:id/inputs', {
          subject: batch.id,
          body: { offset, inputs: page },
        })
      : transport.send('POST /v1/batches', { body: { ...request, total, inputs: page } }));
    offset += page.length;
  }
  if (!batch) return refuse('inputs', 'Give at least one input.');
  if (offset < batch.total)
    refuse(
      'total',
      `There were ${offset} inputs, and not ${total}. No run starts before all have come.`,
    );
  return batch;
}

export async function awaitBatch(
  transport: Transport,
  ref: BatchRef,
  { signal, onProgress }: BatchWaitOptions,
): Promise<Batch> {
  for (let pauseMs = POLL_MS.first; ; pauseMs = Math.min(1.5 * pauseMs, POLL_MS.longest)) {
    const batch = await transport.send('GET /v1/batches/:id', { subject: idOf(ref), signal });
    await onProgress?.(batch);
    if (batch.counts.open === 0) return batch;
    await sleep(pauseMs, undefined, { signal });
  }
}

export async function* resultsOf<Output>(
  transport: Transport,
  ref: BatchRef,
): AsyncGenerator<BatchResult<Output>> {
  for (let after: string | null | undefined; after !== null;) {
    const { items, next } = await transport.send('GET /v1/batches/:id/results', {
      subject: idOf(ref),
      query: { after, limit: PAGE.inputs },
    });
    yield* items as BatchResult<Output>[];
    after = next;
  }
}
