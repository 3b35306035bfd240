import { subscribe } from 'node:diagnostics_channel';
import { proxyDispatcher } from '@belay/config';
import { type Dispatcher, request } from 'undici';
import { MAX_DOCUMENT_BYTES, tooLarge } from './reply-body.ts';

/** Enough of a refusal to tell its kind. Some quote the whole request. */
const MAX_REFUSAL_BYTES = 64 * 1024;
/** For a stream that an SDK reads. Belay's own reader ends one sooner. */
const MAX_STREAM_BYTES = 10 * MAX_DOCUMENT_BYTES;
const WITHOUT_BODY = new Set([204, 205, 304]);

const connectErrors = new WeakSet<object>();
subscribe('undici:client:connectError', (told) =>
  connectErrors.add((told as { error: object }).error),
);

/** A request got no response. It has no `cause`, since an SDK that reads of a timeout there drops the error. */
export class NoResponse extends Error {
  /** An error's code cannot say this, since a reset may come at any time. */
  readonly wasSent: boolean;

  constructor(readonly fault: Error & { code?: string }) {
    super('No response.');
    this.wasSent = !connectErrors.has(fault);
  }
}

/** An SDK failed before it had a request to send, as it does when it finds no credentials. */
export class NotSent extends Error {}

/** A read gives all that has come since the last. A long refusal is cut, and any other long body fails. */
function streamOf({
  body,
  headers,
  statusCode,
}: Dispatcher.ResponseData): ReadableStream<Uint8Array> {
  const isRefusal = statusCode >= 300;
  const isStream = /event-?stream/.test(String(headers['content-type']));
  let bytesLeft = isRefusal ? MAX_REFUSAL_BYTES : isStream ? MAX_STREAM_BYTES : MAX_DOCUMENT_BYTES;
  // A fault before the first read is thrown by that read.
  const pieces = body.on('error', () => undefined)[Symbol.asyncIterator]();
  return new ReadableStream(
    {
      async pull(stream) {
        const { value, done } = (await pieces.next()) as IteratorResult<Buffer>;
        if (done) return stream.close();
        stream.enqueue(value);
        if ((bytesLeft -= value.length) > 0) return;
        if (isRefusal) stream.close();
        else stream.error(tooLarge());
        body.destroy();
      },
      cancel: () => void body.destroy(),
    },
    { highWaterMark: 0 },
  );
}

/** `Headers` throws at a value that is not Latin-1. */
const headersOf = ({ headers }: Dispatcher.ResponseData): [string, string][] =>
  Object.entries(headers).map(([name, value]) => [name, String(value).replace(/[^ -~]/g, '?')]);

/**
 * The SDKs' `fetch`. Node's own costs twice the CPU, gives up after five silent minutes, and
 * follows redirects, which would carry a key to another host.
 */
const send: typeof fetch = async (url, { method = 'GET', headers, body, signal } = {}) => {
  const answer = await request(String(url), {
    method,
    headers: headers instanceof Headers ? headers : new Headers(headers),
    body: body?.toString(),
    signal,
    dispatcher: proxyDispatcher(),
    headersTimeout: 0,
    bodyTimeout: 0,
  }).catch((fault: Error) => Promise.reject(new NoResponse(fault)));
  const { statusCode: status } = answer;
  const stream = streamOf(answer);
  return new Response(WITHOUT_BODY.has(status) ? null : stream, {
    status: Math.min(status, 599),
    headers: headersOf(answer),
  });
};

/** What every SDK is told, so that Belay alone decides on retries and deadlines. */
export const TRANSPORT = {
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: 'off',
  fetch: send,
} as const;

/** Belay reads the body itself, since the SDKs' readers drop pings and `[DONE]`, and round long integers. */
export function responseTo(call: { asResponse(): Promise<Response> }): Promise<Response> {
  return call.asResponse().catch((error: Error & { status?: number }) => {
    if (error.status !== undefined) throw error;
    const lost = [error, error.cause].find((one) => one instanceof NoResponse);
    throw lost ?? new NotSent(error.message, { cause: error.cause });
  });
}

/** An SDK adds the headers in its variable to each request. They may be secrets, and are meant for its own vendor. */
export function withoutHeadersIn(variable: string): Record<string, null> {
  const names = process.env[variable]?.match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(names.map((name) => [name.trim(), null]));
}
