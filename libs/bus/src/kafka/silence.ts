import { createRequire } from 'node:module';
import type { Socket } from 'node:net';

// kafkajs gives up on a request and keeps its socket, so one silent connection would fail every later request.

export const CLIENT_ID = 'belay';

const LOOK_EVERY_MS = 500;
const USUAL_LIMIT_MS = 4000;
/** The first two are well inside a member's session. The others sit out a rebalance. */
const LIMIT_MS: Record<string, number> = {
  Heartbeat: 3000,
  Fetch: 5000,
  JoinGroup: 18_000,
  SyncGroup: 18_000,
};
/** A broker may only be slow, so for a while after a cut the next connection gets longer. */
const SECOND_LIMIT_MS = 12_000;
const SECOND_LIMIT_FOR_MS = 30_000;
/** A request that is still on its way cannot be answered. */
const SLOWEST_BYTES_A_MS = 1000;

interface Request {
  entry: { apiName: string };
}

/** What is used of kafkajs's own class, which keeps one object across its sockets. */
interface Connection {
  clientId: string;
  broker: string;
  socket?: Socket;
  requestQueue: { inflight: Map<number, Request> };
  chunks: Buffer[];
  bytesBuffered: number;
  bytesNeeded: number;
  connect(): Promise<unknown>;
}

export class SilenceError extends Error {
  override readonly name = 'SilenceError';
}

const lastCuts = new WeakMap<Connection, { apiName: string; at: number }>();

function limitFor(connection: Connection, apiName: string): number {
  const usual = LIMIT_MS[apiName] ?? USUAL_LIMIT_MS;
  const cut = lastCuts.get(connection);
  const isSecond = cut?.apiName === apiName && performance.now() - cut.at < SECOND_LIMIT_FOR_MS;
  return isSecond ? Math.max(usual, SECOND_LIMIT_MS) : usual;
}

/** It counts looks and not time, so a pause of this process is not taken for the broker's silence. */
function watch(connection: Connection, socket: Socket): void {
  let last = { request: undefined as Request | undefined, bytesRead: 0 };
  let silentMs = 0;
  let bytesAnswered = 0;
  const look = (): void => {
    if (connection.socket !== socket) return void clearInterval(timer);
    // A broker answers in order.
    const [request] = connection.requestQueue.inflight.values();
    const { bytesRead, bytesWritten } = socket;
    if (bytesRead !== last.bytesRead) bytesAnswered = bytesWritten - socket.writableLength;
    const isSame = request === last.request && bytesRead === last.bytesRead;
    silentMs = isSame ? silentMs + LOOK_EVERY_MS : 0;
    last = { request, bytesRead };
    if (!request) return;
    const { apiName } = request.entry;
    const sendingMs = Math.floor((bytesWritten - bytesAnswered) / SLOWEST_BYTES_A_MS / 1000) * 1000;
    if (silentMs < limitFor(connection, apiName) + sendingMs) return;
    lastCuts.set(connection, { apiName, at: performance.now() });
    const seconds = silentMs / 1000;
    socket.destroy(
      new SilenceError(`${connection.broker} did not answer ${apiName} in ${seconds} s.`),
    );
  };
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
  socket.once('close', () => clearInterval(timer));
}

const { prototype } = createRequire(import.meta.url)('kafkajs/src/network/connection') as {
  prototype: Connection;
};
const { connect } = prototype;
prototype.connect = function (this: Connection): Promise<unknown> {
  const before = this.socket;
  const connecting = connect.call(this);
  if (this.clientId === CLIENT_ID && this.socket && this.socket !== before) {
    // kafkajs would put half an answer of the old socket in front of the new one's first.
    Object.assign(this, { chunks: [], bytesBuffered: 0, bytesNeeded: 4 });
    watch(this, this.socket);
  }
  return connecting;
};
