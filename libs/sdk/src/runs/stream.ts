import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelDelta } from '@belay/messages';
import { createParser } from 'eventsource-parser';
import type { Transport } from '../transport.ts';
import { isLast, type StreamEvent } from './events.ts';

/** The server says something every 5 s. */
const SILENCE_LIMIT_MS = 12_000;
const PAUSE_AFTER_CUT_MS = 100;

export interface StreamOptions {
  /** The `seq` of the last event that you have. */
  after?: number;
  /** Stops the stream, and not the run. */
  signal?: AbortSignal;
}

/** One connection. It ends quietly when it is cut. */
async function* listen(
  transport: Transport,
  runId: string,
  { after, signal }: StreamOptions,
): AsyncGenerator<StreamEvent> {
  const request = {
    subject: runId,
    query: { after },
    headers: { accept: 'text/event-stream' },
    signal,
  };
  const reader = (await transport.open('GET /v1/runs/:id/events', request)).getReader();
  const decoder = new TextDecoder();
  const hangUp = (): void => void reader.cancel().catch(() => undefined);
  const frames: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => frames.push(data) });
  signal?.addEventListener('abort', hangUp);
  try {
    while (!signal?.aborted) {
      const silence = setTimeout(hangUp, SILENCE_LIMIT_MS);
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      clearTimeout(silence);
      if (!value) return;
      parser.feed(decoder.decode(value, { stream: true }));
      for (const frame of frames.splice(0)) yield JSON.parse(frame) as StreamEvent;
    }
  } finally {
    signal?.removeEventListener('abort', hangUp);
    hangUp();
  }
}

/** Gives each character of a model's text once, though a new connection repeats some and a late one misses some. */
class Deltas {
  private given = { modelCallId: '', length: 0 };
  private provisional: boolean | undefined;

  around(event: StreamEvent): StreamEvent[] {
    if (event.type === 'run.started' && event.data.deltas !== 'none')
      this.provisional = event.data.deltas === 'provisional';
    if (event.type === 'model.delta') {
      this.provisional = event.data.provisional;
      return this.news(event.data);
    }
    const { provisional } = this;
    if (event.type !== 'model.answered' || provisional === undefined) return [event];
    const { modelCallId, shownText: text = event.data.text } = event.data;
    return [...this.news({ modelCallId, offset: 0, text, provisional }), event];
  }

  private news(data: ModelDelta['data']): ModelDelta[] {
    const { modelCallId } = data;
    const offset = this.given.modelCallId === modelCallId ? this.given.length : 0;
    const text = data.text.slice(Math.max(0, offset - data.offset));
    if (!text) return [];
    this.given = { modelCallId, length: offset + text.length };
    return [{ type: 'model.delta', data: { ...data, offset, text } }];
  }
}

/** The events of a run, each once and in order, across any number of connections. */
export async function* streamOf(
  transport: Transport,
  runId: string,
  { after = 0, signal }: StreamOptions,
): AsyncGenerator<StreamEvent> {
  const deltas = new Deltas();
  // A run that has ended may have nothing after `after`.
  for (let hadEnded = false; ; await sleep(PAUSE_AFTER_CUT_MS)) {
    const before = after;
    for await (const event of listen(transport, runId, { after, signal })) {
      if ('seq' in event) after = event.seq;
      yield* deltas.around(event);
      if (isLast(event)) return;
    }
    signal?.throwIfAborted();
    if (hadEnded && after === before) {
      const query = { after, limit: 1 };
      const { items } = await transport.send('GET /v1/runs/:id/events', {
        subject: runId,
        query,
        signal,
      });
      if (items.length === 0) return;
    }
    hadEnded =
      (await transport.send('GET /v1/runs/:id', { subject: runId, signal })).endedAt !== null;
  }
}
