import { AsyncResource } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ApiAnswer, ApiRequest, DirectCall } from '@belay/messages';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { DirectResponse } from './direct-response.ts';

function incomingOf({ method, path, headers, body = '' }: ApiRequest): IncomingMessage {
  const bytes = Buffer.from(body);
  const stream = new Readable();
  stream.push(bytes);
  stream.push(null);
  return Object.assign(stream, {
    method,
    url: path,
    headers: { ...headers, 'content-length': String(bytes.length) },
    complete: true,
  }) as unknown as IncomingMessage;
}

export const isDirect = ({ raw }: FastifyReply): boolean => raw instanceof DirectResponse;

/**
 * Hands requests from this process to the router, with no connection. From there on they pass the same
 * hooks, guard, pipes and controllers as those from the port.
 */
export class DirectCalls {
  private readonly open = new Set<DirectResponse>();
  /** Runs share batches and timers, so one caller's trace context must not pass into them. */
  private readonly ownContext = new AsyncResource('belay');
  private isCut = false;

  constructor(private readonly fastify: FastifyInstance) {}

  readonly call: DirectCall = async (request, signal) => {
    // Or a program that polls in a loop would never let the runtime work.
    await nextTurn();
    signal?.throwIfAborted();
    if (this.isCut) throw new Error('The runtime has stopped.');
    return new Promise<ApiAnswer>((resolve, reject) => {
      const response = new DirectResponse(resolve, reject);
      const hangUp = (): void => void response.destroy();
      this.open.add(response);
      signal?.addEventListener('abort', hangUp);
      response.once('close', () => {
        this.open.delete(response);
        signal?.removeEventListener('abort', hangUp);
      });
      this.ownContext.runInAsyncScope(() =>
        this.fastify.routing(incomingOf(request), response as unknown as ServerResponse),
      );
    });
  };

  /** Breaks off the open calls, and takes no more. */
  cut(): void {
    this.isCut = true;
    for (const response of this.open) response.destroy();
  }
}
