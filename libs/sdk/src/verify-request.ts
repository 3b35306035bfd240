import { createHash } from 'node:crypto';
import { BelayError, boundTextOf, CALL_HEADERS, messageOf } from '@belay/messages';
import { refuse } from './checks.ts';

/** A request as Node's servers have it. */
export interface ReceivedRequest {
  method?: string;
  /** With its path and query as Belay sent them. */
  url?: string;
  headers: Record<string, string | string[] | undefined>;
  /** As it arrived, and not parsed. */
  body?: string | Uint8Array;
}

export interface VerifiedRequest {
  idempotencyKey: string | undefined;
  user: string | undefined;
  /** What `sendContext` lets through. */
  context: Record<string, unknown> | undefined;
  /** For `belay.finishCall`. */
  token: string | undefined;
}

/**
 * Checks that Belay signed this very request in the last five minutes, and gives what it says of
 * its call. It throws `unauthenticated` otherwise.
 */
export async function verifyRequest(
  request: Request | ReceivedRequest,
  secret: string | undefined,
): Promise<VerifiedRequest> {
  if (!secret) refuse('secret', 'Give the value of the variable that secretEnv names.');
  const body = 'clone' in request ? await request.clone().text() : (request.body ?? '');
  if (typeof body !== 'string' && !ArrayBuffer.isView(body))
    refuse('body', 'Give the body as it arrived, as text or bytes, and not parsed.');
  const given = 'clone' in request ? [...request.headers] : Object.entries(request.headers);
  // HTTP/2 has names such as `:path`, which `Headers` refuses.
  const headers = new Headers(
    given.flatMap(([name, value]) =>
      value && name[0] !== ':' ? [[name, String(value)] as [string, string]] : [],
    ),
  );
  const { method = 'GET', url = '/' } = request;
  const { Webhook } = await import('standardwebhooks');
  const key = new Webhook(secret);
  try {
    key.verify(Buffer.from(body), Object.fromEntries(headers), { jsonParse: false });
    const target = new URL(url.startsWith('/') ? `http://receiver${url}` : url);
    const digest = createHash('sha256')
      .update(boundTextOf(method, target, headers))
      .digest('hex');
    if (headers.get('webhook-id') !== `msg_${digest}`)
      throw new Error('Its method, path, query or headers have changed');
  } catch (error) {
    throw new BelayError(
      'unauthenticated',
      `Belay has not signed this request. ${messageOf(error)}.`,
    );
  }
  const read = (name: keyof typeof CALL_HEADERS) => headers.get(CALL_HEADERS[name]) ?? undefined;
  const [user, context] = [read('user'), read('context')];
  return {
    idempotencyKey: read('idempotencyKey'),
    user: user && decodeURIComponent(user),
    context: context ? JSON.parse(context) : undefined,
    token: read('token'),
  };
}
