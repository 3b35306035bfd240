import type { OutgoingHttpHeader, OutgoingHttpHeaders } from 'node:http';
import { Writable } from 'node:stream';
import type { ApiAnswer } from '@belay/messages';

type Done = (error?: Error | null) => void;

/** As much of a `ServerResponse` as Fastify and the controllers use. */
export class DirectResponse extends Writable {
  statusCode = 200;
  headersSent = false;
  private readonly headers: OutgoingHttpHeaders = {};
  private writer: WritableStreamDefaultWriter<Uint8Array> | undefined;

  constructor(
    private readonly resolve: (answer: ApiAnswer) => void,
    private readonly reject: (error: Error) => void,
  ) {
    super();
  }

  setHeader(name: string, value: OutgoingHttpHeader): void {
    this.headers[name.toLowerCase()] = value;
  }

  getHeader(name: string): OutgoingHttpHeader | undefined {
    return this.headers[name.toLowerCase()];
  }

  getHeaders(): OutgoingHttpHeaders {
    return { ...this.headers };
  }

  hasHeader(name: string): boolean {
    return this.getHeader(name) !== undefined;
  }

  removeHeader(name: string): void {
    Reflect.deleteProperty(this.headers, name.toLowerCase());
  }

  writeHead(status: number, headers?: OutgoingHttpHeaders): void {
    this.statusCode = status;
    this.headersSent = true;
    Object.assign(this.headers, headers);
  }

  /** A body that comes whole needs no stream. */
  override end(body?: unknown): this {
    if (this.writer || this.writableLength > 0) return super.end(body);
    if (!this.destroyed) this.answer(String(body ?? ''));
    return super.end();
  }

  override _write(chunk: Buffer, _encoding: string, done: Done): void {
    this.writer ??= this.openStream();
    this.writer.write(chunk).then(
      () => done(),
      () => this.destroy(),
    );
  }

  override _final(done: Done): void {
    this.writer?.close().catch(() => undefined);
    done();
  }

  /** As with a socket, the caller hears of a break, and no `error` is emitted. */
  override _destroy(_error: Error | null, done: Done): void {
    if (!this.writableFinished) {
      const error = new Error('The answer broke off.');
      this.reject(error);
      this.writer?.abort(error).catch(() => undefined);
    }
    done();
  }

  private openStream(): WritableStreamDefaultWriter<Uint8Array> {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    // The reader has hung up.
    writer.closed.catch(() => this.destroy());
    this.answer(readable);
    return writer;
  }

  private answer(body: ApiAnswer['body']): void {
    this.headersSent = true;
    const contentType = String(this.getHeader('content-type') ?? '');
    this.resolve({ status: this.statusCode, contentType, body });
  }
}
