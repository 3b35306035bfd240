import { hasFiles } from '@belay/files';
import { BelayError, parseJson, parseWith, Settle } from '@belay/messages';
import { digest } from '@belay/store';
import { WorkerPool } from '@belay/work';
import type { Report } from './state.ts';

/** In characters of JSON. */
const MAX_INLINE_RESULT = 256_000;
const READ_LIMIT_MS = 60_000;

/** With `text`, the blob that its `stored` names has yet to be written. */
export type ReadReport = Report & { text?: string };

type Reading = { items: ReadReport[] } | { refusal: ConstructorParameters<typeof BelayError> };

function withResultApart({ ahead, ...given }: Report): ReadReport {
  // Without it, the run asks the body.
  const item =
    ahead && JSON.stringify(ahead).length <= MAX_INLINE_RESULT ? { ...given, ahead } : given;
  const text = hasFiles(item.result) ? '' : JSON.stringify(item.result ?? null);
  if (text.length <= MAX_INLINE_RESULT) return item;
  return { ...item, result: null, text, stored: { hash: digest(text), size: text.length } };
}

/** @public A thread finds it by its name. An error would lose its class on the way back. */
export function readSettle(body: Uint8Array): Reading {
  try {
    return { items: parseWith(Settle, parseJson(body, 'quote')).items.map(withResultApart) };
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    return { refusal: [error.code, error.message, error.errors] };
  }
}

/** Parses large settles in a thread. Their large results stay text, which no service need parse to pass them on. */
export class LargeSettles {
  private readonly pool = new WorkerPool({ threads: 1, heapMb: 384 });

  async read(tenant: string, body: Buffer): Promise<{ items: ReadReport[] }> {
    const job = { module: import.meta.url, name: 'readSettle', args: [body] };
    const done = await this.pool.run<Reading>(tenant, job, { limitMs: () => READ_LIMIT_MS });
    if (!done)
      throw new BelayError(
        'too_large',
        'These results hold too many values to be read. Send fewer, or send them as one text.',
      );
    if ('refusal' in done.value) throw new BelayError(...done.value.refusal);
    return done.value;
  }

  onApplicationShutdown(): Promise<void> {
    return this.pool.close();
  }
}
