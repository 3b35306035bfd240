import { commandTo, type Outgoing } from '@belay/bus';
import {
  type Chapter,
  type History,
  type Memory,
  ownerOfThread,
  type ThreadJoin,
  type ThreadLeave,
  type TranscriptEntry,
} from '@belay/messages';
import { type Blob, digest } from '@belay/store';
import type { ThreadEntered } from '../events.ts';
import { plus } from '../model/caps.ts';
import { partsOf, withChapter } from '../model/compaction.ts';
import { closingEntries, systemEntry } from '../model/prompts.ts';
import { append, EMPTY_TRANSCRIPT } from '../model/transcript.ts';
import { type ActiveRun, callsOf, type EndedRun, type Ending } from '../state.ts';
import { LOADED, type LoadedMemory, type ThreadVault, type VaultLink } from './thread-vault.ts';

/** Each later run stores its thread's list again, so only the newest go on. */
const MAX_EXCERPTS_HANDED_ON = 200;

// What a run takes from its thread, and what it gives back.

const refOf = ({ id, head }: ActiveRun | EndedRun) => ({
  id,
  runId: id,
  threadId: head.thread?.id ?? '',
});

function stateNameOf({ definition: { name, state } }: ActiveRun): string | undefined {
  return state && (state.name ?? name);
}

/** A thread outlives the erasure of its runs, so it keeps no user's name. */
export const partyOf = (threadId: string, user: string | null | undefined): string =>
  digest(JSON.stringify([threadId, user ?? null])).slice(0, 32);

const partyIn = ({ head }: ActiveRun): string =>
  partyOf(head.thread?.id ?? head.fork?.threadId ?? '', head.user);

export function hasSent(run: ActiveRun, placeholder: string): boolean {
  const earlier = run.thread?.reads && run.thread.memory[LOADED];
  return (
    run.sent.includes(placeholder) || Boolean(earlier?.sent.get(partyIn(run))?.has(placeholder))
  );
}

export function joinOf(run: ActiveRun): ThreadJoin {
  const { agent, thread } = run.head;
  return {
    type: 'thread.join',
    ...refOf(run),
    agent,
    whenBusy: thread?.whenBusy ?? 'queue',
    stateName: stateNameOf(run),
    party: partyIn(run),
    isShared: run.definition.thread?.shared,
  };
}

export function leaveOf(run: EndedRun): ThreadLeave {
  const { number, memory } = run.handover ?? {};
  return { type: 'thread.leave', ...refOf(run), number, memory };
}

export function leaving(run: EndedRun): Outgoing {
  return {
    ...commandTo('threads', { tenant: run.tenant }, leaveOf(run)),
    blobs: run.handover?.blobs,
  };
}

/** Why the run cannot go on from this history, if it cannot. */
export function conflictWith(run: ActiveRun, history: History): string | undefined {
  if (run.definition.thread?.history === false) return undefined;
  if (run.chapter && run.chapter.author !== history.author)
    return 'The thread has gone on since this run failed. Send a new message.';
  if (run.definition.pii && !history.isMasked)
    return 'The thread has history that was written without pii. Use a new threadId.';
  return undefined;
}

export function entered(run: ActiveRun, { number, memory }: ThreadEntered): Partial<ActiveRun> {
  const { state } = run;
  const hasHistory = run.definition.thread?.history !== false;
  const reads = hasHistory ? (run.chapter?.follows ?? memory.history) : undefined;
  // A field that the agent has gained since the thread's last run starts at its initial value.
  const always = {
    thread: { number, memory, reads },
    state: state && { ...state, ...memory.state },
  };
  if (!reads) return always;
  const turns = Math.max(run.turns, reads.turns);
  const vault = run.vault.with(memory.vault);
  const earlier = (memory as LoadedMemory)[LOADED];
  return {
    ...always,
    turns,
    inheritedTurns: turns,
    cut: run.chapter ? run.cut : reads.cut && { ...reads.cut, turns: 0, unsignedTurns: 0 },
    vault: earlier ? vault.after(earlier.values) : vault,
    sent: [...new Set([...(memory.sent?.[partyIn(run)] ?? []), ...run.sent])],
    excerpts: { ...memory.excerpts, ...run.excerpts },
  };
}

/** If a summary has used up the cap, it is kept. Or each later run would pay for it, and fail alike. */
function historyLeft(
  { reads, memory: { history } }: NonNullable<ActiveRun['thread']>,
  ending: Ending,
): History {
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

/** A run that no model answered adds nothing, so a message that providers refuse cannot block its thread. */
export function handoverOf(run: ActiveRun, ending: Ending): EndedRun['handover'] {
  if (!run.thread || !run.head.thread) return undefined;
  const { number } = run.thread;
  const { [LOADED]: loaded, ...before } = run.thread.memory;
  const memory = { ...before, spent: plus(before.spent, run.spent), state: run.state };
  if (!run.chapter)
    return { number, memory: { ...memory, history: historyLeft(run.thread, ending) }, blobs: [] };

  const { follows, author } = run.chapter;
  const closing: TranscriptEntry[] = closingEntries(run.transcript.lastRole, callsOf(run), ending);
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
  const blob: Blob = {
    tenant,
    owner: ownerOfThread(refOf(run).threadId),
    hash: digest(text),
    text,
  };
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
    memory: { ...memory, history, vaultRef, vault: {}, sent: undefined, excerpts },
    blobs: [...segments, blob, ...(link ? [link] : [])],
  };
}

/** True while its journal is replayed, and until its chain has been loaded. */
export function lacksThreadVault({ thread }: ActiveRun): boolean {
  return Boolean(thread?.reads && thread.memory.vaultRef && !thread.memory[LOADED]);
}

export function withThreadVault(run: ActiveRun, loaded: ThreadVault): ActiveRun {
  const thread = run.thread && {
    ...run.thread,
    memory: { ...run.thread.memory, [LOADED]: loaded },
  };
  return { ...run, thread, vault: run.vault.after(loaded.values) };
}
