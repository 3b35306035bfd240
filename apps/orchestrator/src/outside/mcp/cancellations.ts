import { randomUUID } from 'node:crypto';
import { Bus, type Consumer } from '@belay/bus';
import { type Caller, isJsonObject } from '@belay/messages';
import { digest } from '@belay/store';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

const SESSION = 'mcp-session-id';
const CANCELLED = 'mcp-cancelled ';

/**
 * Before protocol 2026-07-28, a client that gives up on a call keeps its connection open, and says so in
 * another request, which may reach any replica. A session holds nothing. It only keeps clients' ids apart.
 */
@Injectable()
export class Cancellations implements OnModuleInit, OnModuleDestroy {
  private readonly open = new Map<string, AbortController>();
  private listener: Consumer | undefined;

  constructor(private readonly bus: Bus) {}

  async onModuleInit(): Promise<void> {
    this.listener = await this.bus.listen('runs', (text) => {
      if (text.startsWith(CANCELLED)) this.open.get(text.slice(CANCELLED.length))?.abort();
    });
  }

  async onModuleDestroy(): Promise<void> {
    await this.listener?.stop();
  }

  /** Sees each message. For a call, it gives a signal that aborts if its client cancels it. */
  hear({ tenant, actor }: Caller, message: unknown, reply: FastifyReply): AbortSignal | undefined {
    const { method, id, params } = isJsonObject(message) ? message : {};
    if (method === 'initialize') reply.header(SESSION, randomUUID());
    const session = reply.request.headers[SESSION];
    if (!session) return undefined;
    const keyOf = (call: unknown): string => digest(JSON.stringify([tenant, actor, session, call]));
    if (method === 'notifications/cancelled' && isJsonObject(params))
      this.cancel(keyOf(params.requestId));
    return method === 'tools/call' ? this.watch(keyOf(id), reply) : undefined;
  }

  private cancel(key: string): void {
    const call = this.open.get(key);
    if (call) call.abort();
    else this.bus.broadcast('runs', CANCELLED + key);
  }

  private watch(key: string, { raw }: FastifyReply): AbortSignal {
    const call = new AbortController();
    if (!raw.destroyed) this.open.set(key, call);
    raw.once('close', () => this.open.get(key) === call && this.open.delete(key));
    return call.signal;
  }
}
