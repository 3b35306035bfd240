import { isWorkflow, type ThreadWanted, type TranscriptEntry, type Wait } from '@belay/messages';
import { waitsOf } from '../../runs/run-view.ts';
import type { Next, ThreadEntered } from '../events.ts';
import { plus } from '../model/caps.ts';
import { refOfCall, systemEntry } from '../model/prompts.ts';
import { append, EMPTY_TRANSCRIPT } from '../model/transcript.ts';
import { stop } from '../moves.ts';
import { type ActiveRun, callsOf } from '../state.ts';
import { digestsOf } from '../tools/effects.ts';
import { handoverWith } from './handover.ts';
import { entered } from './on-thread.ts';
import type { Absence } from './turns.ts';

// A chat's run that waits for staff lets later messages pass, and tells the outcome in a turn of its own.

const OF_OTHERS: Wait['kind'][] = ['approval', 'outcome_unknown', 'later', 'event', 'sleep'];
const OF_THE_USER: Wait['kind'][] = ['question', 'confirmation'];

const PENDING = JSON.stringify({
  status: 'pending',
  note: 'This call waits, most likely for a person to decide. It is not done yet. Its outcome will be added to this conversation, so do not call it again.',
});
const WAITING = '(This is pending. I will tell you when it is settled.)';
const RETURNING = '(The pending call has ended. Tell the user what came of it.)';

const kindsOf = (run: ActiveRun): Wait['kind'][] =>
  waitsOf(run).flatMap(({ kind }) => (kind === 'child' ? [] : kind));

export const waitsForOthers = (run: ActiveRun): boolean =>
  kindsOf(run).some((kind) => OF_OTHERS.includes(kind));

/** A state, code or a workflow's steps could not be taken up again after other runs. */
function canStepAside(run: ActiveRun): boolean {
  const { head, state, code, definition } = run;
  return (
    Boolean(head.thread?.isChat && !state && !code && !isWorkflow(definition)) &&
    callsOf(run).every(({ ref }) => run.lastCalls?.some((call) => call.ref === ref)) &&
    waitsForOthers(run) &&
    kindsOf(run).every((kind) => OF_OTHERS.includes(kind) || OF_THE_USER.includes(kind))
  );
}

function waitsForUserAlone(run: ActiveRun): boolean {
  const kinds = kindsOf(run);
  return kinds.length > 0 && kinds.every((kind) => OF_THE_USER.includes(kind));
}

/** Whether it gives the thread up to a chat's next message at once. */
export const yields = (run: ActiveRun): boolean =>
  canStepAside(run) || Boolean(run.head.thread?.isChat && waitsForUserAlone(run));

export function onThreadWanted(run: ActiveRun, { number, interrupter }: ThreadWanted): Next[] {
  const { thread, absence, head } = run;
  if (thread?.number !== number || absence) return [];
  // A customer who goes on talking does not take back what staff are deciding.
  if (interrupter && !(head.thread?.isChat && waitsForOthers(run)))
    return stop(run, { status: 'cancelled', by: { name: interrupter, via: 'run' } });
  return head.thread?.isChat && !thread.isWanted ? [{ type: 'thread.wanted' }] : [];
}

/** Undefined where the run goes on as any other does. */
export function nextOfChat(run: ActiveRun): Next[] | undefined {
  const { thread, absence, stopping, step, head } = run;
  if (stopping) return undefined;
  if (absence)
    return step.at === 'between' ? [{ type: 'thread.waiting', verdicts: [] }] : undefined;
  if (!thread?.isWanted) return undefined;
  if (canStepAside(run)) return [{ type: 'thread.left' }];
  // Its user has said something else, and will not answer.
  return waitsForUserAlone(run)
    ? stop(run, { status: 'cancelled', by: { name: head.user ?? 'chat', via: 'user' } })
    : undefined;
}

export function steppedAside(run: ActiveRun): Partial<ActiveRun> {
  const { thread, lastCalls = [], spent } = run;
  if (!thread) return {};
  const all = callsOf(run);
  const open = all.filter(({ phase }) => phase !== 'done');
  const closing = all.map((call): TranscriptEntry => {
    const { text = PENDING, isError = false, files } = call.phase === 'done' ? call : {};
    return { role: 'tool', ref: call.ref, text, isError, files };
  });
  const absence: Absence = {
    handover: handoverWith(run, thread, [
      ...closing,
      { role: 'assistant', text: WAITING, calls: [] },
    ]),
    calls: lastCalls.filter(({ ref }) => open.some((call) => call.ref === ref)),
    digests: open.flatMap((call) =>
      'arguments' in call ? digestsOf(run, call.tool, call.arguments) : [],
    ),
    spent,
  };
  return { absence };
}

/** Its new chapter repeats the calls that were open, so that their results reach the model as results. */
export function returned(
  run: ActiveRun,
  absence: Absence,
  event: ThreadEntered,
): Partial<ActiveRun> {
  const { inputTokens, outputTokens, nanos } = absence.spent;
  // The thread has counted this, and the run adds all that it has spent once more.
  const counted = { inputTokens: -inputTokens, outputTokens: -outputTokens, nanos: `-${nanos}` };
  const memory = { ...event.memory, spent: plus(event.memory.spent, counted) };
  const changes = entered({ ...run, chapter: undefined }, { ...event, memory });
  const { reads } = changes.thread ?? {};
  const chapter = (run.chapter && absence.handover.memory.history.hash) || '';
  const earlier = [...(run.thread?.earlier ?? []), chapter];
  const always = {
    ...changes,
    thread: { number: event.number, memory, reads, earlier },
    absence: undefined,
  };
  if (!reads) return always;

  const turns = changes.turns ?? run.turns;
  const calls = absence.calls.map((call, i) => ({ ...call, ref: refOfCall(turns, i) }));
  const results = (absence.results ?? []).flatMap((result) => {
    const call = calls[absence.calls.findIndex(({ ref }) => ref === result.ref)];
    return call ? { ...result, ref: call.ref } : [];
  });
  const { segmentBytes } = run.transcript;
  const opening = append({ ...EMPTY_TRANSCRIPT, segmentBytes }, [
    systemEntry(run.definition),
    { role: 'user', text: RETURNING },
  ]);
  return {
    ...always,
    transcript: append(opening, [{ role: 'assistant', text: '', calls }, ...results]),
    chapter: { follows: reads, author: run.id },
    said: undefined,
    turns: turns + 1,
    inheritedTurns: turns + 1 - (run.turns - run.inheritedTurns),
  };
}
