import type { Amount, TranscriptEntry, TranscriptSegment } from '@belay/messages';
import type { Key } from '@belay/store';
import { NO_ROUNDS } from '../../core/machine/code/rounds.ts';
import type { RunStarted, StepEvent } from '../../core/machine/events.ts';
import { advance } from '../../core/machine/evolve-steps.ts';
import { started } from '../../core/machine/evolve.ts';
import type { ActiveRun, Call } from '../../core/machine/state.ts';

export type Inherited = NonNullable<RunStarted['inherited']>;

/** Follows a run's events and keeps its whole conversation, so that another run can go on from it. */
export class Retelling {
  run: ActiveRun;
  private readonly sealed = new Map<string, string>();
  private readonly rounds = new Map<string, string>();

  constructor(key: Key, first: RunStarted) {
    this.run = this.noteSealed(started(first, { ...key, now: 0 }));
  }

  add(event: StepEvent): void {
    // A run that comes back to its thread begins a new transcript.
    if (event.type === 'thread.entered' && this.run.absence && this.run.chapter)
      this.sealed.clear();
    this.run = this.noteSealed(advance(this.run, event, 0));
  }

  /** The event keeps its place, since effects name theirs by number. */
  skip(): void {
    this.run = { ...this.run, eventCount: this.run.eventCount + 1 };
  }

  /** `spent` counts against the heir's cap, and it takes up `calls`. */
  inherited(spent: Amount, calls: Call[]): Inherited {
    const { run } = this;
    const segments = [...this.sealed.values()].map((text) => JSON.parse(text) as TranscriptSegment);
    const entries: TranscriptEntry[] = [...segments, run.transcript.recent].flatMap(
      (segment) => segment.entries,
    );
    const { turns, isRepairing, rejections, vault, excerpts, unchecked, chapter } = run;
    const { cues, asking, cut, effects, settledEffects, teamEffects, said, lookups } = run;
    const { sources, kept, heard, code, body, sent } = run;
    return {
      entries,
      turns,
      spent,
      isRepairing,
      rejections,
      vault: vault.toJSON(),
      excerpts,
      unchecked,
      chapter,
      calls,
      tokenBound: run.transcript.tokenBound,
      turnBounds: run.transcript.turnBounds,
      memo: Object.fromEntries(run.memo),
      carried: {
        cues,
        asking,
        cut,
        effects,
        settledEffects,
        teamEffects,
        said,
        sent,
        lookups,
        sources,
        kept,
        heard,
        // A fork reads a thread that it never joins.
        ...(run.head.fork && { thread: run.thread }),
        // Its rounds are stored anew, as the heir's own.
        body: body && {
          ...body,
          unsaved: [...this.rounds].map(([hash, text]) => ({ hash, text })),
        },
        // What the code was told is the earlier run's, so the model writes it anew.
        code: code && {
          ...code,
          commandId: undefined,
          told: NO_ROUNDS,
          unsaved: [],
          isAbandoned: true,
        },
      },
    };
  }

  private noteSealed(run: ActiveRun): ActiveRun {
    for (const { hash, text } of run.transcript.unsaved) this.sealed.set(hash, text);
    for (const { hash, text } of run.body?.unsaved ?? []) this.rounds.set(hash, text);
    return run;
  }
}
