import { BelayError, entriesOf, indexesIn, type TranscriptEntry } from '@belay/messages';
import type { Vault } from '@belay/pii';
import { Store } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Client, Reply } from '../../core/machine/client/client-state.ts';
import type { ActiveRun } from '../../core/machine/state.ts';
import { happeningsOf } from '../../core/runs/happenings.ts';
import { Runs } from '../../core/runs/runs.ts';
import { sealedReaderOf } from '../../core/runs/sealed-reader.ts';
import type { Said } from '../apis/api.ts';
import type { ReplyRef } from '../ids.ts';
import type { Visit } from '../visit.ts';

/** A chat names each of its earlier replies in every request. */
const TEXTS = {
  maxSize: 8 * 2 ** 20,
  ttl: 600_000,
  sizeCalculation: (text: string) => text.length + 200,
};

/** OpenAI keeps its responses, and a request may name them. Belay has them in its journals. */
@Injectable()
export class EarlierReplies {
  private readonly texts = new LRUCache<string, string>(TEXTS);

  constructor(
    private readonly runs: Runs,
    private readonly store: Store,
  ) {}

  async textOf(visit: Visit, ref: ReplyRef): Promise<string> {
    const { tenant, actor, agents } = visit.caller;
    const key = JSON.stringify([tenant, actor, agents, visit.user, ref]);
    const text = this.texts.get(key) ?? (await this.find(visit, ref)).reply.text;
    this.texts.set(key, text);
    return text;
  }

  /** All up to and with that reply, as its client would have sent it, but for the placeholders in `vault`. */
  async conversationOf(
    visit: Visit,
    ref: ReplyRef,
  ): Promise<{ history: Said[]; vault: Vault; sent: string[] }> {
    const { run, reply } = await this.find(visit, ref);
    const all = await entriesOf(
      sealedReaderOf(this.store.blobs, run),
      run.id,
      run.transcript.recent,
    );
    const before = indexesIn((run.client as Client).replies[ref.number]?.history ?? []).map(
      (i) => all[i] as TranscriptEntry,
    );
    const calls = reply.calls.map((call) => ({
      ...call,
      arguments: JSON.stringify(call.arguments),
    }));
    const entries: TranscriptEntry[] = [...before, { role: 'assistant', text: reply.text, calls }];
    // Signed reasoning was bound to the other run's prompt, and may hold what this one masks.
    const history = entries.map((entry) => ({
      entry: 'native' in entry ? { ...entry, native: undefined } : entry,
    }));
    return { history, vault: run.vault.toJSON(), sent: run.sent };
  }

  private async find(
    { caller, user }: Visit,
    { runId, number }: ReplyRef,
  ): Promise<{ run: ActiveRun; reply: Reply }> {
    const found = await this.runs.get(caller, runId);
    if (found.head.user === user)
      for await (const { after: run } of happeningsOf(this.runs.journal, found))
        if (!run.ending && run.client?.reply?.number === number)
          return { run, reply: run.client.reply };
    const message = `The run "${runId}" gave this Belay-User no such reply. Check its id, or send the conversation itself.`;
    throw new BelayError('not_found', message);
  }
}
