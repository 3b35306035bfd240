import { pipeline } from 'node:stream/promises';
import { disconnectSignal } from '@belay/http';
import type { FastifyReply } from 'fastify';
import type { Reader } from './event-feed.ts';

const KEEP_ALIVE_MS = 5000;
export const KEEP_ALIVE = ': waiting\n\n';

export const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  // nginx would otherwise hold the text back.
  'x-accel-buffering': 'no',
};

export const readerOf = (reply: FastifyReply): Reader => ({
  signal: disconnectSignal(reply),
  hangUp: () => void reply.raw.destroy(),
});

/** Answers with these frames of server-sent events, and keeps the connection alive between them. */
export async function sendEvents(
  reply: FastifyReply,
  frames: AsyncIterable<string>,
  headers: Record<string, string> = {},
): Promise<void> {
  const { raw } = reply.hijack();
  raw.writeHead(200, { ...STREAM_HEADERS, ...headers });
  const beat = setInterval(
    () => raw.writableEnded || raw.writableNeedDrain || raw.write(KEEP_ALIVE),
    KEEP_ALIVE_MS,
  );
  // Whichever side broke, the reader sees a cut stream and resumes.
  await pipeline(frames, raw).catch(() => undefined);
  clearInterval(beat);
}
