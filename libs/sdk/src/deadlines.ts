// A silent connection looks like a slow answer, and `fetch` shows nothing that tells them apart.

/** How long a connection may say nothing before another is tried. */
export const SILENCE_MS = 10_000;
const PAUSE_AFTER_FAILED_COPY_MS = 2000;

export interface Patience {
  /** When a copy of the request goes out beside it. Each further one waits twice as long. */
  copyAfterMs: number;
  /** When all are given up. */
  limitMs: number;
  /** Whether another copy may fare better than the one that failed with this. */
  isPassing(error: unknown): boolean;
}

/** The first answer to a request or to a copy of it. So a slow one still succeeds, and a silent one is overtaken. */
export function firstAnswer<Answer>(
  send: (signal: AbortSignal) => Promise<Answer>,
  { copyAfterMs, limitMs, isPassing }: Patience,
): Promise<Answer> {
  const open = new Set<AbortController>();
  const endsAt = performance.now() + limitMs;
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Answer>((resolve, reject) => {
    function end(): void {
      clearTimeout(timer);
      for (const loser of open) loser.abort();
      open.clear();
    }
    function fail(error: unknown): void {
      end();
      reject(error);
    }
    function goOnAfter(ms: number): void {
      clearTimeout(timer);
      const leftMs = endsAt - performance.now();
      const giveUp = (): void => fail(new Error(`No answer came in ${limitMs / 1000} s.`));
      timer = ms < leftMs ? setTimeout(start, ms) : setTimeout(giveUp, leftMs);
    }
    function start(): void {
      const controller = new AbortController();
      goOnAfter(copyAfterMs * 2 ** open.size);
      open.add(controller);
      send(controller.signal).then(
        (answer) => {
          if (!open.delete(controller)) return;
          end();
          resolve(answer);
        },
        (error: unknown) => {
          if (!open.delete(controller)) return;
          if (open.size > 0 && isPassing(error)) goOnAfter(PAUSE_AFTER_FAILED_COPY_MS);
          else fail(error);
        },
      );
    }
    start();
  });
}

/** A body may take any time, while its bytes keep coming. */
export async function textOf(body: ReadableStream<Uint8Array>): Promise<string> {
  const reader = body.getReader();
  const chunks: Uint8Array[] = [];
  let isSilent = false;
  const timer = setTimeout(() => {
    isSilent = true;
    reader.cancel().catch(() => undefined);
  }, SILENCE_MS);
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      chunks.push(read.value);
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
  if (isSilent) throw new Error('The answer broke off.');
  return Buffer.concat(chunks).toString();
}
