import { appendFile, mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Span } from '@belay/messages';
import { ATTRIBUTE, type Log, type SpanExport, toAtif } from '@belay/telemetry';
import PQueue from 'p-queue';
import { spanViewOf } from '../formats/json.ts';

export type ReadTrace = (tenant: string, runId: string) => Promise<Span[]>;

/** A disk that stalls must not fill the memory. */
const MAX_QUEUED = 10_000;
/** Other services' last spans may trail the run's own. */
const SETTLE_MS = 2000;
const CLOSE_WITHIN_MS = 5000;

function writer(
  log: Log,
  path: string,
  write: (spans: Span[], since: number) => Promise<unknown>,
): SpanExport {
  const queue = new PQueue({ concurrency: 1 });
  let queued = 0;
  let isFailing = false;
  const complain = (err: unknown): void => {
    if (!isFailing) log.warn({ err, path }, 'spans could not be exported');
    isFailing = true;
  };
  return {
    export(spans) {
      if (queued > MAX_QUEUED) return complain(new Error('The disk is too slow.'));
      const since = Date.now();
      queued += spans.length;
      void queue
        .add(() => write(spans, since))
        .then(() => (isFailing = false), complain)
        .finally(() => (queued -= spans.length));
    },
    close: () => Promise.race([queue.onIdle(), sleep(CLOSE_WITHIN_MS, undefined, { ref: false })]),
  };
}

/** It opens the file for each batch, so that the file can be rotated. */
export const jsonLines = (file: string, log: Log): SpanExport =>
  writer(log, file, async (spans) => {
    const lines = spans.map(
      (span) => `${JSON.stringify({ v: 1, traceId: span.traceId, ...spanViewOf(span) })}\n`,
    );
    await mkdir(dirname(file), { recursive: true });
    await appendFile(file, lines.join(''), { mode: 0o600 });
  });

/** One file for each run that has ended. */
export const atifFiles = (folder: string, log: Log, read: ReadTrace): SpanExport =>
  writer(log, folder, async (spans, since) => {
    for (const { attributes } of spans) {
      if (attributes[ATTRIBUTE.operation] !== 'invoke_agent') continue;
      const tenant = String(attributes[ATTRIBUTE.tenant]);
      const runId = String(attributes[ATTRIBUTE.run]);
      await sleep(Math.max(0, since + SETTLE_MS - Date.now()));
      const trajectory = toAtif(await read(tenant, runId), runId);
      if (!trajectory) continue;
      const file = join(folder, encodeURIComponent(tenant), `${encodeURIComponent(runId)}.json`);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(`${file}.part`, JSON.stringify(trajectory), { mode: 0o600 });
      await rename(`${file}.part`, file);
    }
  });
