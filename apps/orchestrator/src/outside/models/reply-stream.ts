import type { Failure } from '@belay/http';
import type { FastifyReply } from 'fastify';
import { KEEP_ALIVE, STREAM_HEADERS } from '../../core/events/event-stream.ts';
import type { Api, Fields, Opening, ReplyWriter, Shown } from '../apis/api.ts';

const KEEP_ALIVE_MS = 2000;
/** Until it begins, an error has its own status. But a proxy cuts a connection that stays silent. */
const BEGINS_AFTER_MS = 16_000;

/** A reply as server-sent events. It begins with its first content. */
export class ReplyStream implements Omit<ReplyWriter, 'begin'> {
  hasBegun = false;
  private readonly writer: ReplyWriter;
  private readonly timer: NodeJS.Timeout;
  private silentMs = 0;

  constructor(
    private readonly reply: FastifyReply,
    api: Api,
    opening: Opening,
  ) {
    this.writer = api.writer(opening, (data) => {
      const name = typeof data === 'object' && 'type' in data ? `event: ${data.type}\n` : '';
      this.write(`${name}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`);
    });
    const keepAlive =
      api.vendor === 'anthropic' ? 'event: ping\ndata: {"type":"ping"}\n\n' : KEEP_ALIVE;
    this.timer = setInterval(() => {
      this.silentMs += KEEP_ALIVE_MS;
      if (this.hasBegun) this.write(keepAlive);
      else if (this.silentMs >= BEGINS_AFTER_MS) this.begun();
    }, KEEP_ALIVE_MS);
  }

  thinking(text: string, id?: string): void {
    this.begun().thinking(text, id);
  }

  thought(block: Fields): void {
    this.begun().thought(block);
  }

  text(text: string): void {
    this.begun().text(text);
  }

  end(shown: Shown): void {
    this.begun().end(shown);
  }

  fail(failure: Failure): void {
    this.writer.fail(failure);
  }

  close(): void {
    clearInterval(this.timer);
    if (this.hasBegun) this.reply.raw.end();
  }

  private begun(): ReplyWriter {
    if (this.hasBegun) return this.writer;
    this.hasBegun = true;
    const { reply } = this;
    const headers = { ...STREAM_HEADERS, 'belay-run': reply.getHeader('belay-run') };
    reply.hijack().raw.writeHead(200, headers);
    this.writer.begin();
    return this.writer;
  }

  private write(frame: string): void {
    if (!this.reply.raw.destroyed) this.reply.raw.write(frame);
  }
}
