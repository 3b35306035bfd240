import {
  type Chapter,
  type History,
  type Memory,
  ownerOfThread,
  type TranscriptEntry,
} from '@belay/messages';
import { type Blob, digest } from '@belay/store';
import { plus } from '../model/caps.ts';
import { partsOf, withChapter } from '../model/compaction.ts';
import { closingEntries, systemEntry } from '../model/prompts.ts';
import { append, EMPTY_TRANSCRIPT } from '../model/transcript.ts';
import { type ActiveRun, callsOf, type Ending, type Handover } from '../state.ts';
import { nthOf, partyIn } from './on-thread.ts';
import { LOADED, type VaultLink } from './thread-vault.ts';

// What a run gives back to its thread.

/** Each later run stores its thread's list again, so only the newest go on. */
const MAX_EXCERPTS_HANDED_ON = 200;

type OnThread = NonNullable<ActiveRun['thread']>;

/** If a summary has used up the cap, it is kept. Or each later run would pay for it, and fail alike. */
function historyLeft({ reads, memory: { history } }: OnThread, ending: Ending): History {
  const isOverCap = ending.status === 'failed' && ending.error.code === 'budget_exceeded';
  return isOverCap && reads?.cut?.summary && reads.cut.summary !== history.cut?.summary
    ? reads
    : history;
}

/** What the run adds to its thread's placeholders, with any that the thread still held itself. */
function linkOf(run: ActiveRun, before: Memory): Blob | undefined {
  const vault = run.vault.own();
  const sent = { ...before.sent, ...(run.sent.length > 0 && { [partyIn(run)]: run.sent }) };
  if (Object.keys(vault).length + Object.keys(sent).length === 0) return undefined;
  const link: VaultLink = { v: 1, previous: before.vaultRef ?? null, vault, sent };
  const text = JSON.stringify(link);
  return { tenant: run.tenant, owner: run.id, hash: digest(text), text };
}

/** A user who cuts an answer short has still said what they said. */
function chapterOf(run: ActiveRun, { reads }: OnThread, ending: Ending): ActiveRun['chapter'] {
  const isCutShort =
    ending.status === 'cancelled' && (run.head.thread?.isChat ?? ending.by.via === 'run');
  const hasMessage = run.transcript.lastRole === 'user' && !run.unchecked;
  return (
    run.chapter ??
    (isCutShort && hasMessage && reads ? { follows: reads, author: run.id } : undefined)
  );
}

/** A run that no model answered adds nothing, so a message that providers refuse cannot block its thread. */
export function handoverOf(run: ActiveRun, ending: Ending): Handover | undefined {
  const { thread, absence, transcript } = run;
  if (!thread || !run.head.thread) return undefined;
  if (absence) return absence.handover;
  const chapter = chapterOf(run, thread, ending);
  const closing = closingEntries(transcript.lastRole, callsOf(run), ending);
  const handover = handoverWith({ ...run, chapter }, thread, closing);
  if (chapter) return handover;
  return { ...handover, memory: { ...handover.memory, history: historyLeft(thread, ending) } };
}

/** `closing` ends the run's chapter, if it has one. */
export function handoverWith(
  run: ActiveRun,
  thread: OnThread,
  closing: TranscriptEntry[],
): Handover {
  const { number, earlier } = thread;
  const { [LOADED]: loaded, waiting, ...before } = thread.memory;
  const last = { runId: run.id, nth: nthOf(run) };
  const memory = { ...before, spent: plus(before.spent, run.spent), state: run.state, last };
  if (!run.chapter) return { number, earlier, memory, blobs: [] };

  const { follows, author } = run.chapter;
  const { recent, unsaved, tokenBound } = append(run.transcript, closing);
  const chapter: Chapter = {
    v: 1,
    previous: follows.hash,
    runId: run.id,
    transcript: recent,
    cutTurns: run.cut?.turns,
  };
  const text = JSON.stringify(chapter);
  const { tenant } = run;
  const owner = ownerOfThread(run.head.thread?.id ?? '');
  const blob: Blob = { tenant, owner, hash: digest(text), text };
  const ofSystem = append(EMPTY_TRANSCRIPT, [systemEntry(run.definition)]).tokenBound;
  const history = {
    hash: blob.hash,
    tokenBound: follows.tokenBound + tokenBound - ofSystem,
    parts: withChapter(partsOf(follows), tokenBound - ofSystem),
    cut: follows.cut,
    turns: run.turns,
    author,
    isMasked: follows.isMasked && run.definition.pii !== undefined,
  };
  const link = linkOf(run, before);
  const vaultRef = link ? { runId: run.id, hash: link.hash } : before.vaultRef;
  const excerpts = Object.fromEntries(Object.entries(run.excerpts).slice(-MAX_EXCERPTS_HANDED_ON));
  const segments = unsaved.map((segment) => ({ tenant, owner: run.id, ...segment }));
  return {
    number,
    earlier,
    memory: { ...memory, history, vaultRef, vault: {}, sent: undefined, excerpts },
    blobs: [...segments, blob, ...(link ? [link] : [])],
  };
}
