import type { SlowWork } from '@belay/telemetry';
import type { FastifyInstance, FastifyRequest } from 'fastify';

const PROBES = ['/healthz', '/readyz'];
const WAITING_ROUTES = /^\/(v1\/tool-calls\/claim|v1\/mcp(\/|$)|openai\/|anthropic\/)/;

function isMeantToWait({ routeOptions: { url = '' }, query, headers }: FastifyRequest): boolean {
  return (
    WAITING_ROUTES.test(url) ||
    Number((query as { wait?: string }).wait) > 0 ||
    Boolean(headers.accept?.includes('text/event-stream'))
  );
}

/** A path or a query may name a person, so a span has only the route's pattern. */
export function watchRequests(fastify: FastifyInstance, slow: SlowWork): void {
  fastify.addHook('onRequest', (request, { raw: response }, next) => {
    const { method, headers, routeOptions } = request;
    const { url: route } = routeOptions;
    if (!route || PROBES.includes(route) || isMeantToWait(request)) return next();
    const end = slow.begin(() => ({
      name: `${method} ${route}`,
      kind: 'SERVER',
      traceparent: headers.traceparent?.toString(),
      attributes: {
        'http.request.method': method,
        'http.route': route,
        'http.response.status_code': response.headersSent ? response.statusCode : undefined,
      },
    }));
    response.once('close', () =>
      end(response.statusCode >= 500 ? String(response.statusCode) : undefined),
    );
    next();
  });
}
