import type { Clock } from '@belay/durable';
import type { Outbound } from './signer.ts';

/** The network and the time, which the simulator replaces. */
export interface Line {
  clock: Clock;
  send: typeof fetch;
}

export interface Answer {
  status: number;
  headers: Headers;
  /** Undefined if it is over the bound. */
  bytes: Buffer | undefined;
}

export interface Silence {
  /** A code, which quotes neither the address nor a header. */
  why: string;
  mayHaveArrived: boolean;
}

interface Cause {
  code?: string;
  message?: string;
  syscall?: string;
  errors?: Cause[];
}

/** The connection or its handshake failed, so no byte of the request left. */
const NEVER_OPENED =
  /^(UND_ERR_CONNECT_TIMEOUT|ERR_SSL_WRONG_VERSION_NUMBER|bad port)$|CERT|^UNABLE_TO_VERIFY_LEAF/;

function neverLeft({ code, message = '', syscall = '', errors }: Cause): boolean {
  // One for each address of the host.
  if (errors?.length) return errors.every(neverLeft);
  return (
    ['connect', 'getaddrinfo'].includes(syscall) || NEVER_OPENED.test(code ?? message.slice(0, 8))
  );
}

/** It counts what decompression gives, and stops reading at the bound. */
async function bytesOf({ body }: Response, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    if ((size += chunk.length) > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** One request, with a bound on its time and on its answer. It follows no redirect. */
export async function exchange(
  { clock, send }: Line,
  { url, ...request }: Outbound,
  {
    timeoutMs,
    maxBytes,
    signal: outer,
  }: { timeoutMs: number; maxBytes: number; signal: AbortSignal },
): Promise<Answer | Silence> {
  if (outer.aborted) return { why: 'the call was stopped', mayHaveArrived: false };
  const controller = new AbortController();
  const stop = (): void => controller.abort('the call was stopped');
  const cancel = clock.after(timeoutMs, () => controller.abort(`${timeoutMs / 1000} s passed`));
  outer.addEventListener('abort', stop);
  const { signal } = controller;
  try {
    const response = await send(url, { ...request, signal, redirect: 'manual' });
    const { status, headers } = response;
    return { status, headers, bytes: await bytesOf(response, maxBytes) };
  } catch (error) {
    if (signal.aborted) return { why: String(signal.reason), mayHaveArrived: true };
    const { cause = {} } = error as { cause?: Cause };
    return { why: cause.code ?? 'the connection failed', mayHaveArrived: !neverLeft(cause) };
  } finally {
    cancel();
    outer.removeEventListener('abort', stop);
  }
}
