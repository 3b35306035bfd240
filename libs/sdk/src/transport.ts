import { BelayError, type ErrorCode, type FieldError } from '@belay/messages';
import pRetry, { AbortError } from 'p-retry';

/** On top of the time that a request asks the server to wait. */
const ANSWER_LIMIT_MS = 60_000;

export interface Connection {
  /** Default: `http://127.0.0.1:7420`. */
  url?: string;
  key: string;
  /** How long to repeat a request that Belay did not answer. Default: 30. */
  retrySeconds?: number;
}

export interface Request {
  query?: Record<string, string | string[] | number | undefined>;
  body?: unknown;
  waitSeconds?: number;
  signal?: AbortSignal;
}

/** Whether the same request may fare better later. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof BelayError) || error.code === 'unavailable';
}

/** Every request that the SDK makes is safe to repeat, so one rule serves them all. */
export class Transport {
  private readonly url: string;
  private readonly headers: Headers;
  private readonly retryMs: number;

  constructor({ url = 'http://127.0.0.1:7420', key, retrySeconds = 30 }: Connection) {
    if (!/^[!-~]+$/.test(key?.trim() ?? '')) {
      throw new BelayError(
        'unauthenticated',
        'key: give the key that Belay printed when it started.',
      );
    }
    if (!/^https?:\/\/./.test(url)) {
      throw new BelayError(
        'malformed_request',
        'url: give an address such as http://127.0.0.1:7420.',
      );
    }
    this.url = url.replace(/\/$/, '');
    this.headers = new Headers({
      authorization: `Bearer ${key.trim()}`,
      'content-type': 'application/json',
    });
    this.retryMs = retrySeconds * 1000;
  }

  send<Answer>(method: string, path: string, request: Request = {}): Promise<Answer> {
    const { query = {}, waitSeconds = 0, signal } = request;
    const given = Object.entries(query).flatMap(([name, value]) =>
      [value ?? []].flat().map((one) => [name, `${one}`]),
    );
    const address = `${this.url}${path}?${new URLSearchParams(given as [string, string][])}`;
    const body = JSON.stringify(request.body);

    let failingSince: number | undefined;
    const attempt = async (): Promise<Answer> => {
      const deadline = AbortSignal.timeout(waitSeconds * 1000 + ANSWER_LIMIT_MS);
      try {
        const init = {
          method,
          body,
          headers: this.headers,
          signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
        };
        return (await read(await fetch(address, init))) as Answer;
      } catch (cause) {
        if (!isPassing(cause)) throw new AbortError(cause as Error);
        const error = cause instanceof BelayError ? cause : this.unreachable(cause);
        failingSince ??= Date.now();
        throw Date.now() - failingSince >= this.retryMs ? new AbortError(error) : error;
      }
    };
    return pRetry(attempt, {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 1000,
      randomize: true,
      signal,
    });
  }

  private unreachable(cause: unknown): BelayError {
    const message = `Belay did not answer at ${this.url}. Check the url, and that it is running.`;
    return Object.assign(new BelayError('unavailable', message), { cause });
  }
}

async function read(response: Response): Promise<unknown> {
  if (response.ok) return response.json();
  if (!response.headers.get('content-type')?.includes('problem+json')) {
    await response.body?.cancel();
    const code = response.status >= 500 ? 'unavailable' : 'malformed_request';
    throw new BelayError(
      code,
      `Something other than Belay answered ${response.status}. Check the url.`,
    );
  }
  const { code, detail, errors } = (await response.json()) as {
    code: ErrorCode;
    detail: string;
    errors?: FieldError[];
  };
  throw new BelayError(code, detail, errors);
}
