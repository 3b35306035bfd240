import { commandTo, type Outgoing } from '@belay/bus';
import { deriveId } from '@belay/durable';
import type { History, ThreadJoin, ThreadLeave } from '@belay/messages';
import { digest } from '@belay/store';
import type { ThreadEntered } from '../events.ts';
import type { ActiveRun, RunState } from '../state.ts';
import { LOADED, type LoadedMemory, type ThreadVault } from './thread-vault.ts';

// How a run joins its thread, and what it takes from it.

const refOf = ({ id, head }: RunState) => ({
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

export const userKeyOf = (user: string): string => digest(user).slice(0, 24);

/** Which of its turns on the thread it has, or had last. */
export const nthOf = ({ thread }: ActiveRun): number => thread?.earlier?.length ?? 0;

export const partyIn = ({ head }: ActiveRun): string =>
  partyOf(head.thread?.id ?? head.fork?.threadId ?? '', head.user);

export function hasSent(run: ActiveRun, placeholder: string): boolean {
  const earlier = run.thread?.reads && run.thread.memory[LOADED];
  return (
    run.sent.includes(placeholder) || Boolean(earlier?.sent.get(partyIn(run))?.has(placeholder))
  );
}

export function joinOf(run: ActiveRun): ThreadJoin {
  const { agent, thread, user } = run.head;
  const nth = run.absence && nthOf(run) + 1;
  return {
    type: 'thread.join',
    ...refOf(run),
    ...(nth && { id: deriveId(run.id, 'turn', nth), nth }),
    agent,
    whenBusy: (!nth && thread?.whenBusy) || 'queue',
    stateName: stateNameOf(run),
    party: partyIn(run),
    // An end user must not begin a thread that others can read.
    isShared: thread?.isChat ? undefined : run.definition.thread?.shared,
    isChat: thread?.isChat,
    title: run.preview,
    userKey: user && userKeyOf(user),
  };
}

const handoverIn = (run: RunState) => (run.ending ? run.handover : run.absence?.handover);

export function leaveOf(run: RunState): ThreadLeave {
  const { number, memory } = handoverIn(run) ?? {};
  const leave = { type: 'thread.leave', ...refOf(run), number, memory } as const;
  if (run.ending) return leave;
  const aside = { nth: nthOf(run), digests: run.absence?.digests ?? [] };
  return { ...leave, id: deriveId(run.id, 'aside'), aside };
}

export function leaving(run: RunState): Outgoing {
  return {
    ...commandTo('threads', { tenant: run.tenant }, leaveOf(run)),
    blobs: handoverIn(run)?.blobs,
  };
}

/** Why the run cannot go on from this history, if it cannot. */
export function conflictWith(run: ActiveRun, history: History): string | undefined {
  if (run.definition.thread?.history === false) return undefined;
  if (run.chapter && !run.absence && run.chapter.author !== history.author)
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
    rewind: undefined,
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
