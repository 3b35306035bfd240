import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { stripVTControlCharacters } from 'node:util';
import { tellStory } from '@belay/refund-agent';
import type { Terminal } from '../terminal/terminal.ts';

export async function demo(terminal: Terminal): Promise<void> {
  let story = '';
  // The story is told on the console.
  if (terminal.isJson)
    globalThis.console = new Console(
      new Writable({
        write: (chunk: Buffer, _encoding, done) => {
          story += chunk.toString();
          done();
        },
      }),
    );
  await tellStory(fileURLToPath(new URL('../main.js', import.meta.url)));
  terminal.answer(
    { lines: stripVTControlCharacters(story).split('\n').filter(Boolean) },
    () => undefined,
  );
}
