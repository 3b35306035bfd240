import { messageOf } from '@belay/messages';

interface Thrown {
  name?: string;
  code?: unknown;
  status?: number;
  cause?: Thrown;
}

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
const DROPPED = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];
/** JSON-RPC's codes for a request that could not be read, an unknown method and bad parameters. */
const UNREADABLE = [-32700, -32600, -32601, -32602];
/** With MCP's for headers that do not match, a capability that Belay lacks, and another version. */
const NOT_TAKEN_UP = [...UNREADABLE, -32020, -32021, -32022];
const NEEDS_THE_OPERATOR = ['NO_SECRET', 'ENOENT', 'EACCES'];

/** As when a server closes an idle connection at the moment that it is used again. */
export function isDropped(error: unknown): boolean {
  return DROPPED.includes((error as Thrown).cause?.code as string);
}

/** Asking again would change nothing. */
export function isLasting(error: unknown): boolean {
  const { code, status } = error as Thrown;
  return NEEDS_THE_OPERATOR.includes(code as string) || status === 401 || status === 403;
}

/**
 * What a throw says of a call. `undelivered` did not run and may be sent again, `refused` did not run
 * either, and `unknown` may have.
 */
export function fateOf(error: unknown, isRepeat: boolean): 'undelivered' | 'refused' | 'unknown' {
  const { name, code, status = 0, cause } = error as Thrown;
  // The SDK's form of a 403.
  if (name === 'InsufficientScopeError') return 'refused';
  // The protocol has 404 for a session that a restart has forgotten, and many servers send 400.
  if (status === 429 || (!isRepeat && [400, 404].includes(status))) return 'undelivered';
  if (code === 'NOT_CONNECTED' || NEVER_CONNECTED.includes(cause?.code as string))
    return 'undelivered';
  const isRefusal = status >= 400 && status < 500 && status !== 408;
  return isRefusal || NOT_TAKEN_UP.includes(code as number) ? 'refused' : 'unknown';
}

export function describe(error: unknown): string {
  const { status, cause } = error as Thrown;
  const parts = [status && `HTTP ${status}:`, messageOf(error), cause?.code && `(${cause.code})`];
  return parts.filter(Boolean).join(' ');
}
