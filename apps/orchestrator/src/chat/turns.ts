import { Durable } from '@belay/durable';
import {
  type Chapter,
  type ChatMessage,
  type Memory,
  ownerOfThread,
  type TurnRef,
} from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { publicEventsOf } from '../core/events/public-events.ts';
import type { RunStarted } from '../core/machine/events.ts';
import { sightOf } from '../core/machine/state.ts';
import { Runs } from '../core/runs/runs.ts';
import type { ThreadRow } from '../core/threads/thread-machine.ts';
import { eventsForUser } from '../core/users/user-events.ts';
import { Narrator } from './narrator.ts';

const ENTRIES_IN_A_READ = 100;

export interface Turn extends TurnRef {
  started: RunStarted;
  messages: ChatMessage[];
  /** What the thread gave it. Undefined while it waits in line. */
  memory?: Memory;
}

/** Reads a conversation from its runs' journals, so it needs no copy of its own, and goes with them. */
@Injectable()
export class Turns {
  constructor(
    private readonly durable: Durable,
    private readonly runs: Runs,
  ) {}

  /** From the newest back, or from `start`. Each turn names the one before, so those that were replaced are passed over. */
  async *of(thread: ThreadRow, start?: TurnRef): AsyncGenerator<Turn> {
    let memory: Pick<Memory, 'last' | 'history'> = thread.memory;
    for (const ref of start ? [] : openTurnsOf(thread).reverse()) {
      const turn = await this.read(thread, ref);
      if (!turn) continue;
      yield turn;
      memory = turn.memory ?? (ref.nth === 0 ? turn.started.rewind?.to : undefined) ?? memory;
      // The row trails its runs, and this one knows better what came before it.
      if (turn.memory) break;
    }
    for (let ref = start ?? (await this.lastIn(thread, memory)); ref;) {
      const turn = await this.read(thread, ref);
      if (!turn) return;
      yield turn;
      ref = turn.memory && (await this.lastIn(thread, turn.memory));
    }
  }

  /** A memory that names no turn still has the chapters of its history. */
  private async lastIn(
    { tenant, id }: Key,
    { last, history: { hash } }: Pick<Memory, 'last' | 'history'>,
  ): Promise<TurnRef | undefined> {
    if (last ?? !hash) return last;
    const [text] = await this.durable.store.blobs.get([{ tenant, owner: ownerOfThread(id), hash }]);
    return text ? { runId: (JSON.parse(text) as Chapter).runId, nth: 0 } : undefined;
  }

  /** Undefined if the run is erased, or of another thread. */
  private async read(thread: Key, { runId, nth }: TurnRef): Promise<Turn | undefined> {
    const key = { tenant: thread.tenant, id: runId };
    const narrator = new Narrator(runId);
    const memories: Memory[] = [];
    let started: RunStarted | undefined;
    for (let [version, hasMore] = [0, true]; hasMore;) {
      const stretch = await this.runs.journal.next(key, version, ENTRIES_IN_A_READ);
      const entries = (await stretch?.open()) ?? [];
      [version, hasMore] = [version + entries.length, stretch?.hasMore ?? false];
      for (const event of entries.flatMap(({ events }) => events)) {
        if (event.type === 'run.erased') return undefined;
        if (event.type === 'run.started') started = event;
        if (event.type === 'thread.entered') memories.push(event.memory);
      }
      if (started?.head.thread?.id !== thread.id) return undefined;
      narrator.add(
        eventsForUser({ sight: sightOf(started.definition) }, entries.flatMap(publicEventsOf)),
      );
    }
    return (
      started && { runId, nth, started, messages: narrator.turns[nth] ?? [], memory: memories[nth] }
    );
  }
}

/** A run that is aside may have begun its next turn before the row has heard of that. */
function openTurnsOf({ line, aside = [] }: ThreadRow): TurnRef[] {
  const away = aside.filter(({ runId }) => line.every((place) => place.runId !== runId));
  return [
    ...line.map(({ runId, nth = 0 }) => ({ runId, nth })),
    ...away.map(({ runId, nth }) => ({ runId, nth: nth + 1 })),
  ];
}
