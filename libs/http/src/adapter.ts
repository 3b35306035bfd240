import { type LongIntegers, MAX_SETTLE_BYTES, parseJson, vendorOf } from '@belay/messages';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { MAX_REQUEST_BYTES, sendProblem } from './problems.ts';

/** Room for the ids and leases around the largest result. */
const SETTLE_FRAMING_BYTES = 2 ** 20;

const SETTLE = '/v1/tool-calls/settle';
/** A larger settle reaches its handler as bytes, since parsing it would block the event loop. */
const MAX_PARSED_SETTLE = 2 ** 19;

function longIntegersOf(url: string): LongIntegers {
  // The effect has happened, so its result must get through.
  if (url === SETTLE) return 'quote';
  // Generated schemas hold the bounds of a 64-bit integer.
  return url === '/v1/agents/:name' || vendorOf(url) ? 'round' : 'refuse';
}

/** zod checks every request, so Fastify need not load the 300 modules of its own compilers. */
function noSchemas(): never {
  throw new Error('Give this route no Fastify schema.');
}

/** A route has one service, and a run's conversation is in the orchestrator's journal and not in its spans. */
function rewriteUrl({ url = '' }: { url?: string }): string {
  const [, run, query] = /^(\/v1\/runs\/[^/?]+)\/trace\?(.*)$/.exec(url) ?? [];
  return run && String(new URLSearchParams(query)) === 'format=atif' ? `${run}/trajectory` : url;
}

export function createHttpAdapter(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    bodyLimit: MAX_REQUEST_BYTES,
    // An id has up to 128 characters, and a client may percent-encode each.
    routerOptions: { maxParamLength: 384 },
    rewriteUrl,
    forceCloseConnections: true,
    schemaController: {
      compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas },
    },
    frameworkErrors: (error: Error, _request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, error),
  });
  const fastify = adapter.getInstance();
  fastify.addHook('onRoute', (route) => {
    if (route.url === SETTLE) route.bodyLimit = MAX_SETTLE_BYTES + SETTLE_FRAMING_BYTES;
  });
  // Every body is JSON, whatever its label says: `curl -d` calls it a form.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    '*',
    { parseAs: 'buffer' },
    async ({ routeOptions: { url = '' } }: FastifyRequest, body: Buffer) => {
      if (url === SETTLE && body.length > MAX_PARSED_SETTLE) return body;
      return body.length === 0 ? undefined : parseJson(body, longIntegersOf(url));
    },
  );
  return adapter;
}
