import { setTimeout as sleep } from 'node:timers/promises';
import type { Metrics } from '@belay/telemetry';
import type { FastifyInstance } from 'fastify';

/** Counts a server's requests, and lets them run out when it stops. */
export class Traffic {
  private open = 0;
  private isLeaving = false;

  constructor(fastify: FastifyInstance, metrics: Metrics) {
    fastify.addHook('onRequest', ({ method, routeOptions: { url } }, { raw: response }, next) => {
      this.open++;
      if (this.isLeaving) response.setHeader('connection', 'close');
      response.once('close', () => {
        this.open--;
        const route = url ? `${method} ${url}` : 'unknown';
        const status = response.headersSent ? String(response.statusCode) : 'cut';
        metrics.count('belay_http_requests_total', { route, status });
      });
      next();
    });
  }

  /** From now on each answer ends its connection, so that the caller's next one finds another replica. */
  turnAway(): void {
    this.isLeaving = true;
  }

  /** A long poll may outlast the limit. Its caller asks again. */
  async untilQuiet(limitMs: number): Promise<void> {
    for (const end = performance.now() + limitMs; this.open > 0 && performance.now() < end;)
      await sleep(20);
  }
}
