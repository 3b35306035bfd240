import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { duplexPair } from 'node:stream';
import { Agent, fetch as send } from 'undici';

/** Real HTTP to a server that has no port. */
export class MemoryNetwork {
  private readonly dispatcher: Agent;

  constructor(server: Server) {
    this.dispatcher = new Agent({
      connect(_address, connected) {
        const [near, far] = duplexPair();
        near.once('close', () => far.destroy());
        far.once('close', () => near.destroy());
        server.emit('connection', far);
        const socket = Object.assign(near, { ref: () => near, unref: () => near });
        queueMicrotask(() => connected(null, socket as unknown as Socket));
      },
    });
  }

  readonly fetch = ((url: string, init: object) =>
    send(url, { ...init, dispatcher: this.dispatcher })) as unknown as typeof fetch;

  cut(): Promise<void> {
    return this.dispatcher.destroy();
  }
}
