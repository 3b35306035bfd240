import type { ChatMessage } from '@belay/messages';
import type { FastifyReply } from 'fastify';
import type { EventFeed } from '../core/events/event-feed.ts';
import { readerOf, sendEvents } from '../core/events/event-stream.ts';
import type { Subject } from './chats.ts';
import { Narrator } from './narrator.ts';
import type { Encoder } from './protocol.ts';

/** A stream ends when its run waits for somebody. Calls that are still at work get this long to end first. */
const GRACE_MS = 5000;

const framesOf = (events: (object | string)[]): string =>
  events
    .map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`)
    .join('');

function messageOf(narrator: Narrator, { answer }: Subject): ChatMessage | undefined {
  if (typeof answer === 'string') return narrator[answer];
  const hasEnded = !['running', 'waiting'].includes(narrator.latest?.status ?? 'running');
  return narrator.sequels.get(answer.after) ?? (hasEnded ? narrator.latest : undefined);
}

async function* framesFor(
  feed: EventFeed,
  subject: Subject,
  encoder: Encoder,
  reply: FastifyReply,
): AsyncGenerator<string> {
  const { run } = subject;
  const { signal, hangUp } = readerOf(reply);
  const stop = new AbortController();
  if (signal.aborted) return;
  signal.addEventListener('abort', () => stop.abort());
  const narrator = new Narrator(run.id);
  let message: ChatMessage | undefined;
  let grace: NodeJS.Timeout | undefined;
  let isBehind = true;
  const onRead = (hasMore: boolean): void => void (isBehind = hasMore);
  try {
    const terms = { isForUser: true, withReasoning: true, onRead };
    for await (const events of feed.follow(run, 0, { signal: stop.signal, hangUp }, terms)) {
      const isFirst = !message;
      narrator.add(events);
      if (
        isBehind ||
        !(message ??= messageOf(narrator, subject)) ||
        (events.length === 0 && !isFirst)
      )
        continue;
      const frames = framesOf(encoder.update(message));
      if (frames) yield frames;
      if (message.status === 'running') grace = void clearTimeout(grace);
      else if (message.status === 'waiting' && narrator.isBusy)
        grace ??= setTimeout(() => stop.abort(), GRACE_MS);
      else break;
    }
  } finally {
    clearTimeout(grace);
  }
  // Belay is stopping. A stream that is cut off gets resumed, and one that ends would pass for the whole answer.
  if (!message || message.status === 'running') return hangUp();
  yield framesOf(encoder.end(message));
}

/** Streams one answer from its start, which is why any replica can resume it. */
export function streamAnswer(
  feed: EventFeed,
  subject: Subject,
  encoder: Encoder,
  reply: FastifyReply,
): Promise<void> {
  const headers = { ...encoder.headers, 'belay-run': subject.run.id };
  return sendEvents(reply, framesFor(feed, subject, encoder, reply), headers);
}
