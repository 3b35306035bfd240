import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, type ErrorCode, type FieldError } from '@belay/messages';
import type {
  AnswerOf,
  ApiAnswer,
  ApiRequest,
  BodyOf,
  DirectCall,
  RouteName,
} from '@belay/messages';
import { firstAnswer, SILENCE_MS, textOf } from './deadlines.ts';
import { limitTo } from './limit.ts';

/** On top of the time that a request asks the server to wait. */
const ANSWER_LIMIT_MS = 60_000;
/** A large body is on its way for a while, and takes a while to store. */
const SLOWEST_CHARACTERS_A_MS = 1000;
/** More would only wait at the server, each on a connection of its own. */
const BULK_REQUESTS = 64;

export interface Endpoint {
  url: string;
  key: string;
  fetch?: typeof fetch;
  /** In place of HTTP, for a runtime in this process. */
  call?: DirectCall;
  /** For the operator's key, to act in another tenant. */
  tenant?: string;
}

export interface Request<Body = unknown> {
  /** The id or the name in the route's path. */
  subject?: string;
  query?: Record<string, string | string[] | number | undefined>;
  body?: Body;
  headers?: Record<string, string>;
  waitSeconds?: number;
  signal?: AbortSignal;
  /** @internal For a request of which no two may be open: how long past its wait it is given up and sent again. */
  repeatAfterMs?: number;
  /** @internal Hears of each try that failed, and may have had its effect. */
  onFailedTry?(): void;
  /** @internal A program may make thousands at once. They wait here, before their deadlines begin. */
  isBulk?: boolean;
}

/** Whether the same request may fare better later. */
export function isPassing(error: unknown): boolean {
  return (
    !(error instanceof BelayError) || ['unavailable', 'too_many_requests'].includes(error.code)
  );
}

export function checkedEndpoint({ url, key, ...rest }: Endpoint): Endpoint {
  if (!/^[!-~]+$/.test(key.trim()))
    throw new BelayError(
      'unauthenticated',
      'key: give the key that Belay printed when it started, or set BELAY_KEY.',
    );
  if (!/^https?:\/\/./.test(url))
    throw new BelayError(
      'malformed_request',
      'url: give an address such as http://127.0.0.1:7420.',
    );
  return { ...rest, url: url.replace(/\/$/, ''), key: key.trim() };
}

/** Every request that the SDK makes is safe to repeat, so one rule serves them all. */
export class Transport {
  private readonly inTurn = limitTo(BULK_REQUESTS);

  constructor(
    private readonly connect: () => Endpoint | Promise<Endpoint>,
    private readonly retrySeconds = 30,
  ) {}

  send<Name extends RouteName>(
    route: Name,
    request: Request<BodyOf<Name>>,
  ): Promise<AnswerOf<Name>> {
    return this.exchange(route, request, jsonIn<AnswerOf<Name>>);
  }

  async url(): Promise<string> {
    return (await this.connect()).url;
  }

  /** One try under the caller's own headers, whose answer is passed on as it is. */
  async fetch(path: string, init: RequestInit): Promise<Response> {
    const { url, fetch: send = fetch } = await this.connect();
    return send(url + path, init);
  }

  /** For an answer that is read as it comes. */
  open(route: RouteName, request: Request): Promise<ReadableStream<Uint8Array>> {
    return this.exchange(route, request, async ({ body }) =>
      typeof body === 'string' ? new Blob([body]).stream() : body,
    );
  }

  /** Repeats the request until a successful answer has been read, since its body may break off too. */
  private async exchange<Answer>(
    route: RouteName,
    request: Request,
    read: (answer: ApiAnswer) => Promise<Answer>,
  ): Promise<Answer> {
    const { subject, query, signal } = request;
    const [method = '', path = ''] = route
      .replace(/:\w+/, encodeURIComponent(String(subject)))
      .split(' ');
    const endpoint = await this.connect();
    const { url, key, tenant, call } = endpoint;
    const sent: ApiRequest = {
      method,
      path: query ? `${path}?${searchOf(query)}` : path,
      headers: {
        authorization: `Bearer ${key}`,
        'content-type': 'application/json',
        ...(tenant && { 'belay-tenant': tenant }),
        ...request.headers,
      },
      body: JSON.stringify(request.body),
    };

    let failingSince: number | undefined;
    for (let pauseMs = 100; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
      try {
        if (call) return await read(await call(sent, signal).then(accepted));
        const ask = (): Promise<ApiAnswer> => this.overHttp(endpoint, sent, request);
        return await read(await (request.isBulk ? this.inTurn(ask) : ask()));
      } catch (cause) {
        signal?.throwIfAborted();
        if (!isPassing(cause)) throw cause;
        request.onFailedTry?.();
        const error = cause instanceof BelayError ? cause : unreachable(url, cause);
        failingSince ??= performance.now();
        if (performance.now() - failingSince >= this.retrySeconds * 1000) throw error;
      }
      await sleep(pauseMs * (0.5 + Math.random()), undefined, { signal });
    }
  }

  /** A connection can fall silent, so a try has a deadline, and copies may go out beside it. */
  private overHttp(
    { url, fetch: send = fetch }: Endpoint,
    { path, ...init }: ApiRequest,
    { waitSeconds = 0, signal, repeatAfterMs }: Request,
  ): Promise<ApiAnswer> {
    async function sendOnce(lost: AbortSignal): Promise<ApiAnswer> {
      const either = signal ? AbortSignal.any([signal, lost]) : lost;
      const { status, headers, body } = await send(url + path, { ...init, signal: either });
      return accepted({ status, contentType: headers.get('content-type') ?? '', body: body ?? '' });
    }
    const mayCopy = repeatAfterMs === undefined && this.retrySeconds > 0;
    const sendingMs = (init.body?.length ?? 0) / SLOWEST_CHARACTERS_A_MS;
    return firstAnswer(sendOnce, {
      copyAfterMs: mayCopy ? SILENCE_MS + sendingMs : Infinity,
      limitMs: waitSeconds * 1000 + (repeatAfterMs ?? ANSWER_LIMIT_MS) + sendingMs,
      isPassing: (error) => !signal?.aborted && isPassing(error),
    });
  }
}

function searchOf(query: NonNullable<Request['query']>): URLSearchParams {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    for (const one of [value ?? []].flat()) search.append(name, `${one}`);
  return search;
}

/** Under Jest, `response.json()` gives objects that a strict comparison takes for foreign. */
async function jsonIn<Answer>({ body }: ApiAnswer): Promise<Answer> {
  return JSON.parse(typeof body === 'string' ? body : await textOf(body)) as Answer;
}

function unreachable(url: string, cause: unknown): BelayError {
  const message = `Belay did not answer at ${url}. Check the url, and that it is running.`;
  return Object.assign(new BelayError('unavailable', message), { cause });
}

/** Throws the refusal, if it is one. */
async function accepted(answer: ApiAnswer): Promise<ApiAnswer> {
  const { status, contentType, body } = answer;
  if (status >= 200 && status < 300) return answer;
  if (!contentType.includes('problem+json')) {
    if (typeof body !== 'string') await body.cancel();
    throw new BelayError(
      status >= 500 ? 'unavailable' : 'malformed_request',
      `Something other than Belay answered ${status}. Check the url.`,
    );
  }
  const { code, detail, errors } = await jsonIn<{
    code: ErrorCode;
    detail: string;
    errors?: FieldError[];
  }>(answer);
  throw new BelayError(code, detail, errors);
}
