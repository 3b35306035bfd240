import type { Page } from '@belay/messages';
import { credential, sessionMark, signOut, tenant } from './session.ts';

export type Query = Record<string, string | number | undefined>;

interface Request {
  query?: Query;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** Whichever tenant a link has named. */
  isOwnTenant?: boolean;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const isRefusal = (error: unknown, status: number): boolean =>
  error instanceof Refusal && error.status === status;

/** A path in which every value that is put in stays one segment. */
export const at = (fixed: TemplateStringsArray, ...parts: (string | number)[]): string =>
  String.raw({ raw: fixed }, ...parts.map(encodeURIComponent));

export function searchOf(query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given as [string, string][]).toString();
  return search && `?${search}`;
}

function noAnswer(method: string): never {
  const doubt = method === 'GET' ? '' : ' This may have been done. Sending it again is safe.';
  const message = `Belay does not answer. Check your connection, and that it is running.${doubt}`;
  throw new Refusal(message, 0);
}

export async function exchange(
  method: string,
  path: string,
  request: Request = {},
): Promise<Response> {
  const key = credential();
  const named = tenant();
  const { query, body, signal } = request;
  const headers = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...(named && !request.isOwnTenant && { 'belay-tenant': named }),
    ...(body !== undefined && { 'content-type': 'application/json' }),
    ...request.headers,
  };
  // Relative, so that a proxy may put the console under a path.
  const response = await fetch(`.${path}${searchOf(query)}`, {
    method,
    headers,
    signal,
    body: JSON.stringify(body),
  }).catch(() => noAnswer(method));
  if (response.ok) return response;
  const { detail } = (await response.json().catch(() => ({}))) as { detail?: string };
  if (response.status === 401 && key && key === credential())
    signOut('Your sign-in has expired or was revoked. Sign in again.');
  throw new Refusal(
    detail ?? `Something other than Belay answered ${response.status}.`,
    response.status,
  );
}

export async function send<Answer>(
  method: string,
  path: string,
  request?: Request,
): Promise<Answer> {
  const response = await exchange(method, path, request);
  return JSON.parse(await response.text().catch(() => noAnswer(method))) as Answer;
}

export const post = <Answer>(path: string, body: unknown = {}): Promise<Answer> =>
  send('POST', path, { body });

/** The ids of requests that may have arrived, though no success has come back. */
const unanswered = new Map<string, string>();

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, '0'),
  ).join('');

/** For what makes something new. The same request has the same id until it succeeds, from whichever form. */
export async function postOnce<Answer>(
  path: string,
  body: object = {},
  idField = 'id',
): Promise<Answer> {
  const request = JSON.stringify([sessionMark(), path, body]);
  const id = unanswered.get(request) ?? randomId();
  unanswered.set(request, id);
  try {
    const answer = await post<Answer>(path, { ...body, [idField]: id });
    unanswered.delete(request);
    return answer;
  } catch (error) {
    // The id itself may be what conflicts, as when its key was revoked since.
    if (isRefusal(error, 409)) unanswered.delete(request);
    throw error;
  }
}

/** Every page of a list. */
export async function readAll<Answer extends Page<unknown>>(
  path: string,
  query: Query = {},
  signal?: AbortSignal,
): Promise<Answer> {
  const read = (after?: string): Promise<Answer> =>
    send('GET', path, { query: { limit: 1000, ...query, after }, signal });
  const whole = await read();
  while (whole.next) {
    const { items, next } = await read(whole.next);
    whole.items.push(...items);
    whole.next = next;
  }
  return whole;
}

/** A link cannot carry the key. */
export async function download(name: string, path: string, query?: Query): Promise<void> {
  saveFile(name, await (await exchange('GET', path, { query })).blob());
}

export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
