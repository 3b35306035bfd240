import { isJsonObject } from '@belay/messages';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { ErrorInReply } from './failures.ts';
import { ProviderFailure } from './provider.ts';
import { parseReply } from './reply-json.ts';
import type { Answer } from './transport.ts';

/** For a server to end a stream after its last event, which keeps the connection for the next call. */
const ENDING_MS = 1000;

/** Even a request for a stream may get one document, which is how OpenRouter sends some errors. */
export function isStream({ headers, body }: Answer): boolean {
  const type = headers.get('content-type') ?? '';
  if (!type.includes('text/html')) return type.includes('text/event-stream');
  void body.dump().catch(() => undefined);
  throw new ProviderFailure('unavailable', 'The reply was a web page. Check baseUrl.');
}

function dataOf({ event, data }: EventSourceMessage): unknown {
  if (event === 'error' && !data.startsWith('{')) throw new ErrorInReply(data);
  const json = parseReply(data);
  const error = isJsonObject(json) && json.error;
  if (error || event === 'error') throw new ErrorInReply(error || json);
  return json;
}

/**
 * Hands `take` the JSON of each server-sent event, and says whether `[DONE]` came. If `take` throws,
 * it hangs up, so that no more is billed.
 */
export function readEvents({ body }: Answer, take: (json: unknown) => void): Promise<boolean> {
  return new Promise((resolve, reject) => {
    let isOver = false;
    let ending: NodeJS.Timeout | undefined;
    const parser = createParser({
      onEvent(event) {
        if (isOver || !event.data) return;
        if (event.data !== '[DONE]') return take(dataOf(event));
        isOver = true;
        ending = setTimeout(() => body.destroy(), ENDING_MS).unref();
        resolve(true);
      },
    });
    const decoder = new TextDecoder();
    function feed(text: string): void {
      try {
        parser.feed(text);
      } catch (error) {
        isOver = true;
        reject(error);
        body.destroy();
      }
    }
    body.on('data', (bytes: Buffer) => feed(decoder.decode(bytes, { stream: true })));
    body.on('error', reject);
    body.on('end', () => {
      // Some servers leave out the blank line after the last event.
      feed('\n\n');
      clearTimeout(ending);
      resolve(false);
    });
  });
}
