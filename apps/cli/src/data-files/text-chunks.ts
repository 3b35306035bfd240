import { createReadStream } from 'node:fs';
import { Failure } from '../exit.ts';
import { notUtf8, requireFile } from '../text-file.ts';

/** In characters. No request takes more. */
export const LONGEST_RECORD = 8 * 2 ** 20;

/** A file's text as it is read, with every line ending as a line feed. */
export async function* chunksOf(file: string): AsyncGenerator<string> {
  requireFile(file);
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const decode = (bytes?: Buffer): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw notUtf8(file);
    }
  };
  let endsInReturn = false;
  for await (const bytes of createReadStream(file)) {
    const text = decode(bytes as Buffer);
    yield text.slice(Number(endsInReturn && text.startsWith('\n'))).replace(/\r\n?/g, '\n');
    endsInReturn = text.endsWith('\r');
  }
  decode();
}

/** Not by readline, which also breaks a line at U+2028, inside a JSON string. */
export async function* linesOf(
  file: string,
  chunks: AsyncIterable<string>,
): AsyncGenerator<string> {
  let [open, count] = ['', 0];
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = open + lines[0];
    open = lines.pop() ?? '';
    yield* lines;
    count += lines.length;
    if (open.length > LONGEST_RECORD)
      throw new Failure('invalid', `${file}, line ${count + 1}: It is over 8 MB. Shorten it.`);
  }
  if (open) yield open;
}
