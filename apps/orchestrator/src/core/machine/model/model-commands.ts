import { commandTo, type Outgoing } from '@belay/bus';
import { type Amount, type Aside, type Grant, type ModelCall, payerOf } from '@belay/messages';
import { boundOfView, viewOf } from '../client/prompt-view.ts';
import { activeMsLeft, type ActiveRun, chainOf, type Step, turnsLeft } from '../state.ts';
import type { Sender } from '../tools/call-commands.ts';
import { viaOf } from '../tools/team.ts';
import { capOf, plus, spentAgainstCap, teamsOf } from './caps.ts';
import {
  chaptersIn,
  compactionOf,
  cutOf,
  partsOf,
  promptBoundOf,
  summaryAside,
} from './compaction.ts';
import { hasRoom, worstCaseUnder } from './lease.ts';
import { blocksText } from './prompts.ts';
import { EMPTY_TRANSCRIPT, withSealed } from './transcript.ts';

/** For the words around the conversation, and a provider's own form of a schema. */
const FRAMING_OF_AN_ASIDE = 512;
const LEAST_SUMMARY_TOKENS = 1024;

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? '');
const boundOf = (aside: Aside): number =>
  bytesOf(aside) + 2 * bytesOf(aside.schema) + FRAMING_OF_AN_ASIDE;

/** What makes this call a summary, an aside or a turn, and the bytes that this adds to the prompt. */
function purposeOf(run: ActiveRun): [Partial<ModelCall>, number] {
  const { compacting, asking, definition } = run;
  if (compacting) {
    const { aside, unseen } = summaryAside(run, compacting);
    // A model that reasons needs the room that its agent gives it, before it writes a word.
    const maxOutputTokens =
      compactionOf(run).summaryTokens ?? Math.max(LEAST_SUMMARY_TOKENS, definition.maxOutputTokens);
    return [{ aside, maxOutputTokens }, boundOf(aside) - unseen];
  }
  if (asking?.aside) return [{ aside: asking.aside }, boundOf(asking.aside)];
  const context = blocksText(run.blocks);
  // No turn would be left to read a result. Code can still return one.
  const isLast = turnsLeft(run) === 1 && !definition.writesCode;
  const turn = {
    context: context || undefined,
    withoutTools: asking?.withoutTools || isLast || undefined,
    isWhole: definition.compaction?.mode === 'off' || undefined,
    isRepair: run.isRepairing,
    isLive: definition.stream,
    showsReasoning: definition.show?.reasoning,
    view: viewOf(run),
  };
  return [turn, Buffer.byteLength(context)];
}

type ModelStep = Step & { at: 'model' };

function boundsOf(run: ActiveRun, [purpose, moreBytes] = purposeOf(run)): Omit<Amount, 'nanos'> {
  const outputTokens = purpose.maxOutputTokens ?? run.definition.maxOutputTokens;
  const { view } = purpose;
  const bound = view
    ? EMPTY_TRANSCRIPT.tokenBound + boundOfView(run.transcript, view)
    : promptBoundOf(run);
  return { inputTokens: bound + moreBytes, outputTokens };
}

/** Whether the run's lease has room for its next call. */
export function mayDraw(run: ActiveRun, from: number): boolean {
  return (
    run.lease?.models === chainOf(run).slice(from).join() && hasRoom(run, run.lease, boundsOf(run))
  );
}

function callOf(
  run: ActiveRun,
  { from }: ModelStep,
  purpose: Partial<ModelCall>,
  known: number,
): ModelCall {
  const { definition, transcript, head, thread } = run;
  const hash = thread?.reads?.hash;
  const chapters = chaptersIn(partsOf(thread?.reads));
  const threadId = head.thread?.id ?? head.fork?.threadId;
  return {
    agent: head.agent,
    via: viaOf(head),
    models: chainOf(run).slice(from),
    isRest: from > 0 || undefined,
    transcript: { ...transcript.recent, entries: transcript.recent.entries.slice(known) },
    known: known || undefined,
    history: threadId && hash ? { threadId, hash, chapters } : undefined,
    cut: cutOf(run),
    maxOutputTokens: definition.maxOutputTokens,
    activeMsLeft: activeMsLeft(run),
    isRepair: false,
    isLive: false,
    ...purpose,
  };
}

/** With all of the recent transcript. */
export const modelCallOf = (run: ActiveRun, step: ModelStep): ModelCall =>
  callOf(run, step, purposeOf(run)[0], 0);

/** With all that is recent, for a router that has not kept it. */
export function wholeCall(run: ActiveRun, step: ModelStep, grant: Grant, sender: Sender): Outgoing {
  const call = modelCallOf(run, step);
  const body = { type: 'model.call', id: step.id, runId: run.id, call, grant } as const;
  return withSealed(run, run.transcript.unsaved, commandTo('models', sender, body));
}

/** To the router if it draws on the lease, and otherwise to the ledger, which passes it on. */
export function modelCommand(run: ActiveRun, step: ModelStep, sender: Sender): Outgoing {
  const { definition, head, thread, lease } = run;
  const purpose = purposeOf(run);
  const bound = boundsOf(run, purpose);
  const call = callOf(run, step, purpose[0], run.transcript.known);
  const ref = { id: step.id, runId: run.id };
  if (step.isDrawn && lease) {
    const worstCase = worstCaseUnder(lease, bound);
    const grant = { number: lease.grant, worstCase, prices: lease.prices, undeclared: [] };
    return withSealed(
      run,
      run.transcript.unsaved,
      commandTo('models', sender, { type: 'model.call', ...ref, call, grant }),
    );
  }
  const threadCap = definition.thread?.budget;
  const request = commandTo('ledger', sender, {
    type: 'hold.request',
    ...ref,
    // An eval must not use up what a real customer may spend.
    user: head.trial ? null : payerOf(head),
    labels: head.labels,
    inputTokenBound: bound.inputTokens,
    cap: capOf(run),
    spent: spentAgainstCap(run),
    thread: thread && threadCap && { cap: threadCap, spent: plus(thread.memory.spent, run.spent) },
    teams: teamsOf(run),
    callsLeft: definition.tools.length > 0 ? turnsLeft(run) - 1 : 0,
    call,
  });
  return withSealed(run, run.transcript.unsaved, request);
}
