import { BelayError, type Caller, type Effect } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import type { ActiveRun } from '../core/machine/state.ts';
import { waitsForOthers } from '../core/machine/thread/stepping-aside.ts';
import { MAX_HANDED_ON } from '../core/machine/tools/effects.ts';
import { RunWatch } from '../core/runs/run-watch.ts';
import { Runs, type StartTerms } from '../core/runs/runs.ts';
import type { ThreadRow } from '../core/threads/thread-machine.ts';
import { effectsOf, type Journal } from '../lab/forks/recorded-effects.ts';
import { type Turn, Turns } from './turns.ts';

const MAX_TURNS_BACK = 100;
const STOPS_WITHIN_SECONDS = 10;

const refusal = (why: string): BelayError =>
  new BelayError('conflict', `${why} Send a new message.`);
const PENDING =
  'Something that was asked for since is still pending, so this cannot be changed now.';

const noteOf = (effects: Effect[]): string | undefined =>
  effects.length > 0
    ? `(The user has replaced the end of this conversation. Calls of these tools were made there, and still stand: ${[...new Set(effects.map(({ tool }) => tool))].join(', ')}.)`
    : undefined;

/** A regenerated answer or an edited message goes on from before that message. Like a fork, it makes no call again. */
@Injectable()
export class Rewinds {
  constructor(
    private readonly runs: Runs,
    private readonly watch: RunWatch,
    private readonly turns: Turns,
  ) {}

  /** Stops the runs that it replaces. Undefined if the conversation has no such message. */
  async to(
    caller: Caller,
    thread: ThreadRow,
    messageId: string,
    open: ActiveRun[],
    signal: AbortSignal,
  ): Promise<Pick<StartTerms, 'rewind' | 'effects'> | undefined> {
    const known = await this.turnsSince(thread, messageId);
    if (!known) return undefined;
    const replaced = open.filter((run) =>
      known.some(({ runId, messages }) => runId === run.id && messages.length > 0),
    );
    if (replaced.some((run) => run.absence ?? waitsForOthers(run))) throw refusal(PENDING);
    for (const { id } of replaced.reverse()) {
      const run = await this.watch.untilEnded(
        await this.runs.cancel(caller, id),
        STOPS_WITHIN_SECONDS,
        signal,
      );
      if (!run.ending)
        throw new BelayError(
          'conflict',
          'The last answer is still being stopped. Try again in a moment.',
        );
    }

    const turns = (replaced.length > 0 ? await this.turnsSince(thread, messageId) : known) ?? [];
    const had = turns.filter(({ memory }) => memory);
    const [latest, earliest] = [had[0], had.at(-1)?.memory];
    if (!latest || !earliest) return {};
    const effects = await this.effectsIn(thread.tenant, had);
    const { history, last, excerpts } = earliest;
    const isOfOldRow =
      !thread.memory.last && thread.line.every(({ runId }) => runId !== latest.runId);
    const from = isOfOldRow ? undefined : { runId: latest.runId, nth: latest.nth };
    return {
      rewind: { from, to: { history, last, excerpts }, note: noteOf(effects) },
      effects: effects.length > 0 ? effects : undefined,
    };
  }

  /** Newest first, and ending with the turn that the message began. */
  private async turnsSince(thread: ThreadRow, messageId: string): Promise<Turn[] | undefined> {
    const turns: Turn[] = [];
    for await (const turn of this.turns.of(thread)) {
      if (turns.push(turn) > MAX_TURNS_BACK)
        throw refusal('That message is too far back to be changed.');
      if (turn.messages[0]?.id === messageId) return turns;
    }
    return undefined;
  }

  private async effectsIn(tenant: string, turns: Turn[]): Promise<Effect[]> {
    const effects: Effect[] = [];
    for (const id of new Set(turns.map(({ runId }) => runId).reverse())) {
      const entries = await this.runs.journal.history({ tenant, id }, 0);
      effects.push(
        ...effectsOf({ tenant, id }, entries.flatMap(({ events }) => events) as Journal),
      );
    }
    if (effects.length > MAX_HANDED_ON) throw refusal('Too much has been done since that message.');
    return effects.map((effect) => ({ ...effect, isOfFork: true }));
  }
}
