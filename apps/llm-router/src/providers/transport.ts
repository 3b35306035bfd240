import { type Dispatcher, request } from 'undici';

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
    // Under Jest the SDKs copy a socket's error, and keep its cause but not its code.
    throw new Error(cause.message, { cause });
  });
  const fields = Object.entries(answer.headers);
  return {
    ok: answer.statusCode < 300,
    status: answer.statusCode,
    headers: new Map(fields.map(([name, value]) => [name, String(value)])),
    body: answer.body,
    text: () => answer.body.text(),
    json: () => answer.body.json(),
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
