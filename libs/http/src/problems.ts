import { STATUS_CODES } from 'node:http';
import {
  BelayError,
  MAX_SETTLE_BYTES,
  messageOf,
  STATUS_OF_ERROR,
  vendorOf,
} from '@belay/messages';
import type { Log } from '@belay/telemetry';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { type Failure, isOpenAiChat, misdirected, sendVendorError } from './vendor-errors.ts';

const MB = 2 ** 20;
export const MAX_REQUEST_BYTES = 8 * MB;

function asBelayError(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const { statusCode = 500 } =
    error instanceof HttpException
      ? { statusCode: error.getStatus() }
      : (error as { statusCode?: number });
  if (statusCode === 404) {
    return new BelayError('not_found', `${messageOf(error)}. /openapi.json lists the routes.`);
  }
  if (statusCode === 413) {
    const limits = `${MAX_REQUEST_BYTES / MB} MB, and a settle ${MAX_SETTLE_BYTES / MB} MB`;
    return new BelayError('too_large', `A request may carry ${limits}. Send less.`);
  }
  if (statusCode < 500) return new BelayError('malformed_request', messageOf(error));
  return new BelayError('internal', 'Belay could not serve this request. The cause is in its log.');
}

/** The vendors say 400 of any request that is wrong. */
export function failureOf(error: unknown): Failure {
  const { code, message, errors } = asBelayError(error);
  const status = code === 'validation_failed' ? 400 : STATUS_OF_ERROR[code];
  const isPassing = code === 'too_many_requests' || status >= 500;
  return {
    status,
    code,
    message,
    param: errors?.[0]?.path,
    retryAfterSeconds: isPassing ? 1 : undefined,
  };
}

/** Answers with an RFC 9457 problem document, or on a vendor's route in that vendor's shape. */
export function sendProblem(reply: FastifyReply, error: unknown): void {
  const { code, message: detail, errors } = asBelayError(error);
  const status = STATUS_OF_ERROR[code];
  if (code === 'unauthenticated') reply.header('www-authenticate', 'Bearer');
  // Fastify would hang up, and a client that is still sending would see a reset and no answer.
  if (code === 'too_large') reply.removeHeader('connection');
  const { url, method, is404 } = reply.request;
  const isAstray = is404 ? code === 'not_found' : isOpenAiChat(reply.request);
  const meant = isAstray && method === 'POST' && misdirected(url);
  if (meant)
    return sendVendorError(reply, meant.vendor, {
      status: 404,
      code: 'not_found',
      message: meant.message,
    });
  const vendor = vendorOf(url);
  if (vendor) return sendVendorError(reply, vendor, failureOf(error));
  if (code === 'too_many_requests') reply.header('retry-after', '1');
  void reply
    .status(status)
    .type('application/problem+json')
    .send({ type: 'about:blank', title: STATUS_CODES[status], status, code, detail, errors });
}

const storeIsDown = (): BelayError =>
  new BelayError('unavailable', 'The store did not answer. Send the same request again.');

@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(
    private readonly log: Log,
    private readonly isStoreFault: (error: unknown) => boolean,
  ) {}

  catch(err: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const { method, url, routeOptions } = reply.request;
    if (asBelayError(err).code === 'internal') {
      this.log.error({ err, route: `${method} ${routeOptions.url}` }, 'a request failed');
    }
    if (reply.raw.headersSent) reply.raw.destroy();
    // That is how MCP says that a server has no standing stream and no sessions to end.
    else if (method !== 'POST' && /^\/v1\/mcp([/?]|$)/.test(url))
      void reply.status(405).header('allow', 'POST').send();
    else sendProblem(reply, this.isStoreFault(err) ? storeIsDown() : err);
  }
}
