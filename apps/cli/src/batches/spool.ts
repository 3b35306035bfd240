import { randomUUID } from 'node:crypto';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { linesOf } from '../data-files/text-chunks.ts';

const CHUNK = 2 ** 16;

/**
 * A list that is kept on disk and read several times. So a file that is edited while its batch runs
 * changes neither what is sent nor which line a result is for.
 */
export class Spool<Item> implements AsyncIterable<Item> {
  count = 0;
  private unwritten = '';

  private constructor(private readonly handle: FileHandle) {}

  /** Its file has no name, so nothing is left however the process ends. */
  static async open<Item>(): Promise<Spool<Item>> {
    const path = join(tmpdir(), `belay-${randomUUID()}`);
    const handle = await open(path, 'ax+', 0o600);
    await rm(path);
    return new Spool(handle);
  }

  async add(item: Item): Promise<void> {
    this.count++;
    this.unwritten += `${JSON.stringify(item)}\n`;
    if (this.unwritten.length >= CHUNK) await this.flush();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    await this.flush();
    for await (const line of linesOf('The inputs', this.chunks())) yield JSON.parse(line) as Item;
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  private async flush(): Promise<void> {
    await this.handle.appendFile(this.unwritten);
    this.unwritten = '';
  }

  private async *chunks(): AsyncGenerator<string> {
    const [buffer, decoder] = [Buffer.alloc(CHUNK), new StringDecoder()];
    for (let position = 0; ;) {
      const { bytesRead } = await this.handle.read({ buffer, position });
      if (bytesRead === 0) return;
      position += bytesRead;
      yield decoder.write(buffer.subarray(0, bytesRead));
    }
  }
}
