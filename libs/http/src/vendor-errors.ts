import { isJsonObject, type Vendor, type VendorError } from '@belay/messages';
import type { FastifyReply, FastifyRequest } from 'fastify';

/** Why an outside agent gets no reply. */
export interface Failure {
  status: number;
  code: string;
  message: string;
  param?: string | undefined;
  /** If the same request may fare better. */
  retryAfterSeconds?: number | undefined;
}

/** Anthropic's names. OpenAI's clients go by the status alone. */
const TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
};

export function vendorError(vendor: Vendor, failure: Failure): VendorError {
  const { status, code, message, param = null } = failure;
  const type = TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error');
  return vendor === 'openai'
    ? { error: { message, type, param, code } }
    : { type: 'error', error: { type, message, code } };
}

/** The vendors' SDKs repeat each 409 and 5xx, unless they are told otherwise. */
export function sendVendorError(reply: FastifyReply, vendor: Vendor, failure: Failure): void {
  const { status, retryAfterSeconds } = failure;
  if (retryAfterSeconds) reply.header('retry-after', retryAfterSeconds);
  else reply.header('x-should-retry', 'false');
  void reply.status(status).send(vendorError(vendor, failure));
}

const OPENAI_PATH = /\/(chat\/completions|responses|embeddings)$/;
const ANTHROPIC_PATH = /\/messages(\/count_tokens)?$/;

/** OpenAI's own path is also that of a chat with an agent named `completions`, whose body has no model. */
export const isOpenAiChat = ({ url, body }: FastifyRequest): boolean =>
  url === '/v1/chat/completions' && isJsonObject(body) && 'model' in body;

/** For a path that is no route, but ends as a vendor's does: its client has the wrong base URL. */
export function misdirected(url: string): { vendor: Vendor; message: string } | undefined {
  const [path = ''] = url.split('?');
  const wrong = `There is nothing at ${path}. Give your client Belay's address with`;
  if (OPENAI_PATH.test(path))
    return { vendor: 'openai', message: `${wrong} /openai/v1 as its base URL.` };
  if (!ANTHROPIC_PATH.test(path)) return undefined;
  const message = `${wrong} /anthropic as its base URL, or with /anthropic/v1 for the AI SDK.`;
  return { vendor: 'anthropic', message };
}
