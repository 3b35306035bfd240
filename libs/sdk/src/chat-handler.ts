import { BelayError, STATUS_OF_ERROR, type UserTokenRequest } from '@belay/messages';
import type { Transport } from './transport.ts';

export type ChatUser = Pick<UserTokenRequest, 'user' | 'context' | 'variables'>;

export interface ChatOptions {
  /** Who is signed in. Nobody, if it gives nothing. */
  user(
    request: Request,
  ): Promise<ChatUser | string | null | undefined> | ChatUser | string | null | undefined;
  /** Of a POST. Default: `ai-sdk`. */
  protocol?: 'ai-sdk' | 'ag-ui';
}

/** It must outlast the answer that it streams. */
const TOKEN_SECONDS = 3600;
const PASSED_BACK = [
  'content-type',
  'cache-control',
  'x-accel-buffering',
  'x-vercel-ai-ui-message-stream',
  'belay-run',
  'retry-after',
];

function problem({ code, message: detail }: BelayError): Response {
  const status = STATUS_OF_ERROR[code];
  return Response.json(
    { status, code, detail },
    { status, headers: { 'content-type': 'application/problem+json' } },
  );
}

/** Only the end of the path counts, so the handler may lie under any route. */
function pathOf({ method, url }: Request, agent: string, protocol: string): string | undefined {
  const { pathname, searchParams } = new URL(url);
  if (method === 'POST') return `/v1/${protocol === 'ag-ui' ? 'ag-ui' : 'chat'}/${agent}`;
  const [, id, what] = /\/([A-Za-z0-9][\w.:%-]*)\/(stream|messages)\/?$/.exec(pathname) ?? [];
  if (what === 'stream') return `/v1/chat/${agent}/${id}/stream`;
  if (method !== 'GET') return undefined;
  const query = new URLSearchParams(
    [...searchParams].filter(([name]) => ['after', 'limit', 'wait'].includes(name)),
  );
  if (what) return `/v1/threads/${id}/messages?format=${protocol}&${query}`;
  return /\/threads\/?$/.test(pathname) ? `/v1/threads?${query}` : undefined;
}

/** Each request goes on under its user's own token, so it reaches no more than that user could. */
export function chatHandler(
  transport: Transport,
  agent: string,
  { user: userOf, protocol = 'ai-sdk' }: ChatOptions,
): (request: Request) => Promise<Response> {
  return async (request) => {
    const { method, headers, signal } = request;
    const path = pathOf(request, encodeURIComponent(agent), protocol);
    if (!path) return problem(new BelayError('not_found', 'This is no route of the chat.'));
    // Any site can post a form with the user's cookies, but not JSON.
    if (method === 'POST' && !headers.get('content-type')?.startsWith('application/json'))
      return problem(new BelayError('malformed_request', 'Send the body as application/json.'));
    const known = await userOf(request);
    const who = typeof known === 'string' ? { user: known } : known;
    if (!who?.user) return problem(new BelayError('unauthenticated', 'Sign in first.'));

    const body = { ...who, agents: [agent], expiresInSeconds: TOKEN_SECONDS };
    const { token } = await transport.send('POST /v1/user-tokens', { body, signal });
    const answer = await transport.fetch(path, {
      method,
      headers: { authorization: `Bearer ${token}` },
      body: method === 'POST' ? request.body : undefined,
      duplex: 'half',
      signal,
    });
    const kept = [...answer.headers].filter(([name]) => PASSED_BACK.includes(name));
    return new Response(answer.body, { status: answer.status, headers: kept });
  };
}
