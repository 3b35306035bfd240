import cors from 'cors';
import type { FastifyInstance } from 'fastify';

const PREFLIGHT_SECONDS = 7200;

/** Lets the pages of these origins call Belay. It writes to the raw response, so streams and forwarded answers have the headers too. */
export function allowOrigins(fastify: FastifyInstance, origin: string[]): void {
  if (origin.length === 0) return;
  const exposedHeaders = ['belay-run', 'retry-after', 'x-vercel-ai-ui-message-stream'];
  const handle = cors({ origin, exposedHeaders, maxAge: PREFLIGHT_SECONDS });
  fastify.addHook('onRequest', (request, reply, done) =>
    request.headers.origin ? handle(request.raw, reply.raw, () => done()) : done(),
  );
}
