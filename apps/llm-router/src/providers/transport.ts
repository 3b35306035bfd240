import { subscribe } from 'node:diagnostics_channel';
import { type Dispatcher, request } from 'undici';
import { parseReply } from './reply-json.ts';

const connectErrors = new WeakSet<object>();
subscribe('undici:client:connectError', (told) =>
  connectErrors.add((told as { error: object }).error),
);

/** Whether it came before a request was written. Its code cannot say, since a reset may come at any time. */
export const isConnectError = (error: object): boolean => connectErrors.has(error);

/** As much of a `Response` as the SDKs and our readers use. */
export interface Answer {
  ok: boolean;
  status: number;
  headers: Map<string, string>;
  body: Dispatcher.ResponseData['body'];
  text(): Promise<string>;
  json(): Promise<unknown>;
}

/**
 * In place of `fetch`, whose web streams cost more than all else in a call. It follows no redirect,
 * which would carry a key to another host.
 */
export async function send(
  url: string,
  { method, headers, body, signal }: RequestInit,
): Promise<Answer> {
  const answer = await request(url, {
    method: method as Dispatcher.HttpMethod,
    headers: headers as Headers,
    body: body as string,
    signal,
    // By itself it gives up after five silent minutes.
    headersTimeout: 0,
    bodyTimeout: 0,
  }).catch((cause: Error) => {
    // Anthropic's SDK drops the cause of an error that speaks of a timeout.
    throw new Error(isConnectError(cause) ? 'No connection.' : cause.message, { cause });
  });
  const fields = Object.entries(answer.headers);
  return {
    ok: answer.statusCode < 300,
    status: answer.statusCode,
    headers: new Map(fields.map(([name, value]) => [name, String(value)])),
    body: answer.body,
    text: () => answer.body.text(),
    json: () => answer.body.text().then(parseReply),
  };
}

/** What both vendors' SDKs are told, so that Belay alone decides on retries and deadlines. */
export const TRANSPORT = {
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: 'off',
  fetch: send as unknown as typeof fetch,
} as const;

export const answerTo = (call: { asResponse(): Promise<unknown> }): Promise<Answer> =>
  call.asResponse() as Promise<Answer>;
