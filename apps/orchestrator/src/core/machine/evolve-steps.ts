import { deriveId } from '@belay/durable';
import { addTallies, tallyOf } from '@belay/messages';
import { afterBodyEvent } from './body/evolve-body.ts';
import { afterClientEvent, clientAfter } from './client/evolve-client.ts';
import { afterCodeEvent } from './code/evolve-code.ts';
import type { ModelWork, StepEvent } from './events.ts';
import { searchableAfter } from './feed/searchable.ts';
import { afterCompaction } from './model/compaction.ts';
import { afterCall, returnLease } from './model/lease.ts';
import { repairEntry } from './model/prompts.ts';
import { append, asRead } from './model/transcript.ts';
import { turnAt } from './model/turns.ts';
import { type ActiveRun, type Call, isWithWorker } from './state.ts';
import { afterMove, cued } from './strategy/evolve-strategy.ts';
import { entered } from './thread/on-thread.ts';
import { returned, steppedAside } from './thread/stepping-aside.ts';
import { retrying } from './tools/effects.ts';
import { afterCallEvent } from './tools/evolve-calls.ts';
import { NO_TRAIL } from './tools/own-calls.ts';
import { sentIn, withSent } from './tools/shown.ts';

/** A strategy's plainest moves have no event of their own, and show as one of these. */
const ANSWER_A_CUE = new Set<StepEvent['type']>([
  'model.requested',
  'context.requested',
  'pause.waiting',
  'compaction.began',
  'compaction.ended',
  'contract.requested',
]);

/** Others must not be kept waiting for money that a waiting run holds. */
const BEGIN_A_WAIT = new Set<StepEvent['type']>([
  'approval.requested',
  'wait.began',
  'pause.waiting',
  'outage.waiting',
]);

const beginsAWait = (event: StepEvent): boolean =>
  'notice' in event ? event.notice.kind !== 'progress' : BEGIN_A_WAIT.has(event.type);

export function advance(run: ActiveRun, event: StepEvent, now: number): ActiveRun {
  return {
    ...run,
    ...changesOf(run, event, now),
    ...(run.client && clientAfter(run, run.client, event)),
    ...(ANSWER_A_CUE.has(event.type) && { cues: [] }),
    ...(beginsAWait(event) && returnLease(run)),
    ...(event.vault && { vault: run.vault.with(event.vault) }),
    searchable: run.searchable && searchableAfter(run.searchable, event),
    eventCount: run.eventCount + 1,
    lastHeardAt: now,
  };
}

function changesOf(run: ActiveRun, event: StepEvent, now: number): Partial<ActiveRun> {
  switch (event.type) {
    case 'thread.waiting':
      return { step: { at: 'thread', next: run.step, verdicts: event.verdicts } };
    case 'thread.entered':
      return {
        ...(run.absence ? returned(run, run.absence, event) : entered(run, event)),
        step: run.step.at === 'thread' ? run.step.next : run.step,
      };
    case 'thread.wanted':
      return { thread: run.thread && { ...run.thread, isWanted: true } };
    case 'thread.left':
      return steppedAside(run);
    case 'thread.imported':
      return {
        // Its user has seen all of it before.
        ...withSent(run, Object.keys(event.vault ?? {})),
        transcript: append(run.transcript, event.entries),
        chapter: run.thread?.reads && { follows: run.thread.reads, author: run.id },
        imported: undefined,
      };
    case 'context.requested': {
      const { id, name, tool, from } = event;
      return { step: { at: 'block', id, name, tool, from, since: now, notices: 0 } };
    }
    case 'context.returned':
      return {
        step: { at: 'between' },
        blocks: [...run.blocks, { name: event.name, text: event.text }],
        activeMs: run.activeMs + event.activeMs,
      };
    case 'model.requested':
      return {
        ...(!event.isDrawn && returnLease(run)),
        step: { at: 'model', id: event.id, from: event.from, since: now, isDrawn: event.isDrawn },
        modelCalls: run.modelCalls + 1,
        turn: turnAt(run, now),
      };
    case 'model.failed':
      return {
        ...charged(run, event, now),
        step: { at: 'between' },
        remains: { partialText: event.shownText ?? event.said },
      };
    case 'model.answered': {
      const { text, calls, native, charge } = event;
      const proposed = calls.map(({ id, ref, tool }): Call => ({
        id,
        ref,
        tool,
        trail: NO_TRAIL,
        phase: 'proposed',
      }));
      const said = calls.map(({ id, ...call }) => call);
      const isAnswer = calls.length === 0 && event.finish !== 'paused';
      return {
        ...(isAnswer && cued(run, { type: 'answer', text })),
        asking: event.finish === 'paused' ? run.asking : undefined,
        ...charged(run, event, now),
        transcript: append(
          asRead(run.transcript, calls.length > 0),
          [{ role: 'assistant', text, calls: said, native }],
          native ? charge?.outputTokens : 0,
        ),
        step: calls.length > 0 ? { at: 'tools', calls: proposed } : { at: 'between' },
        ...(run.head.thread?.isChat && { lastCalls: said }),
        isAnswerCut: event.finish === 'cut',
        unchecked: run.definition.output && isAnswer ? { stage: 'output', value: text } : undefined,
        turns: run.turns + 1,
        chapter:
          run.chapter ?? (run.thread?.reads && { follows: run.thread.reads, author: run.id }),
        blocks: [],
        outage: undefined,
        isRepairing: false,
        remains: undefined,
      };
    }
    case 'model.consulted': {
      const { id, text } = event;
      return {
        ...charged(run, event, now),
        transcript: asRead(run.transcript, false),
        step: run.compacting
          ? { at: 'between' }
          : { at: 'opinion', id: deriveId('contract', id), text },
        // A summary is none of the agent's own work.
        turns: run.turns + Number(!run.compacting),
        outage: undefined,
        remains: undefined,
      };
    }
    case 'opinion.read': {
      const { value, error } = event;
      return {
        ...cued(run, { type: 'opinion', value, error }),
        step: { at: 'between' },
        asking: undefined,
      };
    }
    case 'strategy.moved':
      return afterMove(run, event);
    case 'body.resumed':
    case 'body.stopped':
      return afterBodyEvent(run, event);
    case 'code.stopped':
    case 'code.resumed':
      return afterCodeEvent(run, event);
    case 'client.requested':
    case 'client.replied':
    case 'client.joined':
    case 'client.left':
      return afterClientEvent(run, event);
    case 'compaction.began':
      return { step: { at: 'between' }, compacting: { parts: event.parts, turns: event.turns } };
    case 'compaction.ended':
      return { step: { at: 'between' }, ...afterCompaction(run, event) };
    case 'event.received': {
      const { name, data, mark } = event;
      return {
        kept: [...run.kept, { name, data, at: now }],
        heard: mark ? [...(run.heard ?? []), mark] : run.heard,
      };
    }
    case 'outage.waiting': {
      const { since, rounds } = run.outage ?? { since: now, rounds: 0 };
      return {
        step: { at: 'outage', until: event.until },
        outage: { since, rounds: rounds + 1 },
        blocks: [],
      };
    }
    case 'pause.waiting':
      // Time in a pause is no part of an outage.
      return { step: { at: 'pause', from: event.from, since: now }, outage: undefined, blocks: [] };
    case 'contract.requested': {
      const { id, stage } = event;
      const start = {
        stage,
        next: 0,
        value: run.unchecked?.value,
        isParsed: stage === 'input' || typeof run.unchecked?.value !== 'string',
        stripped: [],
      };
      return { step: { at: 'contract', id, progress: event.progress ?? start } };
    }
    case 'contract.delegated':
      return {
        step: {
          at: 'custom',
          id: event.id,
          tool: event.tool,
          progress: event.progress,
          since: now,
          notices: 0,
        },
      };
    case 'step.noticed':
      if (run.body?.commandId)
        return { body: { ...run.body, notices: event.number, notice: event.notice } };
      return isWithWorker(run.step)
        ? { step: { ...run.step, notices: event.number, notice: event.notice } }
        : {};
    case 'contract.returned':
      return { step: { at: 'between' }, activeMs: run.activeMs + event.activeMs };
    case 'contract.passed': {
      const { text, isJson } = event;
      if (text === undefined) return { step: { at: 'between' }, unchecked: undefined };
      return {
        ...withSent(run, sentIn(run, event.vault)),
        ...cued(run, { type: 'start', input: isJson ? JSON.parse(text) : text }),
        step: { at: 'between' },
        transcript: append(run.transcript, [{ role: 'user', text, files: run.files }]),
        unchecked: undefined,
      };
    }
    case 'contract.failed': {
      // A rejected input stays unchecked, so that resuming the run cannot take it past its contract.
      if (event.stage === 'input') return { step: { at: 'between' } };
      const transcript = append(run.transcript, [repairEntry(event.errors)]);
      return {
        step: { at: 'between' },
        transcript,
        unchecked: undefined,
        ...retrying(run),
        asking: undefined,
        repairs: run.repairs + 1,
        isRepairing: true,
      };
    }
    case 'run.stopping':
      return { stopping: event.ending };
    default:
      return afterCallEvent(run, event, now);
  }
}

function charged(run: ActiveRun, work: ModelWork, now: number): Partial<ActiveRun> {
  const spent = work.charge ? addTallies(run.spent, tallyOf(work.charge)) : run.spent;
  return { spent, activeMs: run.activeMs + work.activeMs, ...afterCall(run, work, now) };
}
