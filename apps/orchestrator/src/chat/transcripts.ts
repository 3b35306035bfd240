import { Durable } from '@belay/durable';
import { Files } from '@belay/files';
import {
  type Caller,
  type ChatMessage,
  Id,
  type MessagesQuery,
  type Page,
  type TurnRef,
  validationFailed,
} from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { statusOf } from '../core/runs/run-view.ts';
import { RunWatch } from '../core/runs/run-watch.ts';
import { Runs } from '../core/runs/runs.ts';
import type { ThreadRow } from '../core/threads/thread-machine.ts';
import { noSuchThread, Threads } from '../core/threads/threads.ts';
import { asAgUiMessages } from './ag-ui.ts';
import { asUiMessage } from './ai-sdk.ts';
import { openRunsOf } from './open-runs.ts';
import { Turns } from './turns.ts';

/** A page ends early once it is this large, with its files. */
const MAX_PAGE_SIZE = 4 * 2 ** 20;

const filesOf = (messages: ChatMessage[]) =>
  messages.flatMap(({ parts }) => parts.filter((part) => part.type === 'file'));

function turnAt(cursor: string): TurnRef {
  const [, runId, nth] = /^(.+)\/(\d{1,6})$/.exec(cursor) ?? [];
  if (runId && Id.safeParse(runId).success) return { runId, nth: Number(nth) };
  throw validationFailed([{ path: 'after', message: 'Give the "next" of the last answer.' }]);
}

@Injectable()
export class Transcripts {
  private readonly files: Files;

  constructor(
    private readonly durable: Durable,
    private readonly threads: Threads,
    private readonly turns: Turns,
    private readonly runs: Runs,
    private readonly watch: RunWatch,
  ) {
    this.files = new Files(durable.store.blobs);
  }

  async read(
    caller: Caller,
    id: string,
    query: MessagesQuery,
    signal: AbortSignal,
  ): Promise<Page<object>> {
    const { format, after, limit, wait } = query;
    let thread = await this.threads.find(caller, id);
    if (thread && wait > 0) {
      await this.untilChanged(thread, wait, signal);
      thread = await this.threads.find(caller, id);
    }
    if (!thread) throw noSuchThread(id);

    const turns: ChatMessage[][] = [];
    let [size, next]: [number, string | null] = [0, null];
    for await (const { runId, nth, messages, memory } of this.turns.of(
      thread,
      after === undefined ? undefined : turnAt(after),
    )) {
      // Only a turn that has begun leads on to earlier ones.
      if (memory && (turns.length >= limit || size > MAX_PAGE_SIZE)) {
        next = `${runId}/${nth}`;
        break;
      }
      if (messages.length > 0) turns.push(messages);
      size += filesOf(messages).reduce(
        (sum, { bytes }) => sum + bytes,
        JSON.stringify(messages).length,
      );
    }
    const messages = turns.reverse().flat();
    if (format === 'belay') return { items: messages, next };

    const contents = new Map<string, string | undefined>();
    for (const file of filesOf(messages))
      contents.set(file.id, (await this.files.read(caller.tenant, file.id))?.data);
    const readFile = (fileId: string): string => contents.get(fileId) ?? '';
    const items = messages.flatMap((message): object | object[] =>
      format === 'ai-sdk' ? asUiMessage(message, readFile) : asAgUiMessages(message, readFile),
    );
    return { items, next };
  }

  /** It holds only while all that is open waits for somebody. */
  private async untilChanged(
    thread: ThreadRow,
    seconds: number,
    signal: AbortSignal,
  ): Promise<void> {
    const open = await openRunsOf(this.runs, thread);
    if (open.length === 0 || open.some((run) => statusOf(run) === 'running')) return;
    const stop = new AbortController();
    const cancelTimer = this.durable.clock.after(seconds * 1000, () => stop.abort());
    const either = AbortSignal.any([signal, stop.signal]);
    const changes = open.map(async ({ tenant, id, eventCount }) => {
      const subscription = this.watch.changes({ tenant, id }, either);
      try {
        do {
          const run = await this.runs.host.read({ tenant, id });
          if (!run || run.ending || run.eventCount > eventCount) return;
        } while (await subscription.next());
      } finally {
        subscription.close();
      }
    });
    await Promise.race(changes).finally(() => {
      cancelTimer();
      stop.abort();
    });
  }
}
