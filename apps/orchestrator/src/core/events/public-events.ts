import type { Recorded } from '@belay/durable';
import {
  type Charge,
  indexesIn,
  type ModelAttempt,
  type RunEvent as PublicEvent,
  tallyOf,
  toUsage,
} from '@belay/messages';
import type { OwnCall, RunEvent } from '../machine/events.ts';
import { isProvisional, outputOf } from '../machine/state.ts';
import { confirmUntil } from '../machine/tools/verdicts.ts';
import { confirmationOf, waitOf } from '../runs/run-view.ts';

type Shown = [type: string, data: Record<string, unknown>];

export const LAST_EVENTS = new Set(['run.completed', 'run.failed', 'run.cancelled']);

/** Each stored event gives one public event, so `seq` is its place in the journal. */
export function publicEventsOf({ at, before, events }: Recorded<RunEvent>): PublicEvent[] {
  return events
    .map((event) => show(event, at))
    .map(([type, data], i) => ({
      seq: before + i + 1,
      type,
      at: new Date(at).toISOString(),
      data,
    }));
}

const usageOf = (charge: Charge | null): object | null => charge && toUsage(tallyOf(charge));

const attemptsIn = (attempts: ModelAttempt[]): ModelAttempt[] =>
  attempts.map(({ model, result, detail }) => ({ model, result, detail }));

const callsIn = (calls?: OwnCall[]): object[] | undefined =>
  calls?.map((call) => ({
    callId: call.id,
    tool: call.tool,
    step: call.label,
    place: call.key,
    arguments: call.arguments,
  }));

// Fields are picked one by one, so that the stored form can change while this stays.
function show(event: RunEvent, at: number): Shown {
  switch (event.type) {
    case 'run.started': {
      const { agent, agentVersion, resumedFrom, thread, parent } = event.head;
      const kind = isProvisional(event.definition) ? 'provisional' : 'final';
      const deltas = event.definition.stream ? kind : 'none';
      const parentRunId = parent?.bonds.at(-1)?.runId;
      return [
        event.type,
        {
          agent,
          agentVersion,
          resumedFrom,
          forkedFrom: event.head.fork?.runId,
          parentRunId,
          threadId: thread?.id,
          messageId: thread?.messageId,
          isImport: thread?.isImport,
          deltas,
          input: event.input,
        },
      ];
    }
    case 'run.refused':
      return ['run.failed', { error: event.error }];
    case 'run.erased':
    case 'thread.waiting':
    case 'thread.entered':
    case 'thread.wanted':
    case 'thread.left':
    case 'thread.imported':
      return [event.type, {}];
    case 'context.requested':
      return [event.type, { name: event.name, tool: event.tool }];
    case 'context.returned':
      return [event.type, { name: event.name, text: event.text }];
    case 'model.requested':
      return [event.type, { modelCallId: event.id }];
    case 'model.answered': {
      const { text, finish, attempts, charge } = event;
      const calls = event.calls.map((call) => ({
        callId: call.id,
        tool: call.tool,
        arguments: call.arguments,
      }));
      return [
        event.type,
        {
          modelCallId: event.id,
          model: charge?.model,
          text,
          shownText: event.shownText,
          reasoning: event.reasoning,
          calls,
          finish,
          attempts: attemptsIn(attempts),
          usage: usageOf(charge),
        },
      ];
    }
    case 'model.consulted': {
      const { id: modelCallId, text, finish, attempts, charge } = event;
      return [
        event.type,
        {
          modelCallId,
          model: charge?.model,
          text,
          finish,
          attempts: attemptsIn(attempts),
          usage: usageOf(charge),
        },
      ];
    }
    case 'opinion.read':
      return [event.type, { value: event.value, error: event.error }];
    case 'strategy.moved': {
      const { move, say, hint, isRetry } = event;
      return [event.type, { move, say: say ?? hint, isRetry, calls: callsIn(event.calls) }];
    }
    case 'code.began':
      return [event.type, { callId: event.callId, code: event.source }];
    case 'body.stopped':
    case 'code.stopped':
      return ['code.stopped', { calls: callsIn(event.calls) }];
    case 'body.resumed':
    case 'code.resumed':
      return ['code.resumed', {}];
    case 'client.requested': {
      const entries = event.added.map(({ entry }) => entry);
      const input = entries.findLast((entry) => entry.role === 'user')?.text;
      const messages = indexesIn(event.history).length;
      const newMessages = entries.filter(({ role }) => role !== 'system').length;
      return [event.type, { messages, newMessages, input }];
    }
    case 'client.replied':
      return [event.type, { finish: event.finish }];
    case 'tool.counted':
      return [event.type, { callId: event.callId, tool: event.tool }];
    case 'client.joined':
    case 'client.left':
    case 'compaction.began':
      return [event.type, {}];
    case 'compaction.ended':
      return [event.type, { summary: event.summary }];
    case 'wait.began': {
      const { callId, tool, questionId } = event;
      return [event.type, { callId, tool, questionId, ...waitOf(event.awaited) }];
    }
    case 'event.received':
      return [event.type, { name: event.name, data: event.data }];
    case 'model.failed':
      return [
        event.type,
        {
          modelCallId: event.id,
          text: event.said,
          shownText: event.shownText,
          attempts: attemptsIn(event.attempts),
          usage: usageOf(event.charge),
        },
      ];
    case 'outage.waiting':
      return [event.type, { until: new Date(event.until).toISOString() }];
    case 'pause.waiting':
      return [event.type, {}];
    case 'approval.requested': {
      const { callId, tool, approvalId, by } = event;
      const until = confirmUntil(event, at);
      if (until !== undefined)
        return ['confirmation.requested', { callId, ...confirmationOf(event, until) }];
      const rule = by.map((requirement) => requirement.rule).join('; ');
      return [event.type, { callId, tool, approvalId, rule, arguments: event.arguments }];
    }
    case 'approval.closed': {
      const { callId, tool, approvalId, status, decision, approvers } = event;
      if (event.requirements[0]?.isOfUser) {
        const isConfirmed = decision ? decision.decision === 'approve' : undefined;
        return ['confirmation.closed', { callId, tool, questionId: approvalId, isConfirmed }];
      }
      return [event.type, { callId, tool, approvalId, status, decision, approvers }];
    }
    case 'tool.deferred':
      return [event.type, { callId: event.callId, tool: event.tool, behind: event.behind }];
    case 'tool.requested': {
      const { callId, tool, order } = event;
      return [
        order.thenAsk ? 'limit.requested' : event.type,
        { callId, tool, arguments: order.arguments },
      ];
    }
    case 'tool.noticed': {
      const { kind, ...details } = event.notice;
      return [
        kind === 'child' ? 'child.noticed' : `tool.${kind}`,
        { callId: event.callId, tool: event.tool, ...details },
      ];
    }
    case 'tool.finished': {
      const outcome = event.error ? { error: event.error } : { result: event.result };
      return [
        event.type,
        {
          callId: event.callId,
          tool: event.tool,
          ...outcome,
          told: event.told,
          withheld: event.withheld,
          childRunId: event.child?.runId,
          isRepeat: event.repeats && true,
          repeatOf: event.repeats && { runId: event.repeats.runId, seq: event.repeats.seq },
          approvers: event.approvers?.length ? event.approvers : undefined,
          isStubbed: event.isStubbed,
          ruling: event.ruling,
        },
      ];
    }
    case 'contract.requested':
      return [event.type, { stage: event.stage }];
    case 'contract.delegated':
      return [event.type, { stage: event.progress.stage, tool: event.tool }];
    case 'step.noticed': {
      const { kind, ...details } = event.notice;
      return [`tool.${kind}`, { tool: event.tool, ...details }];
    }
    case 'contract.returned':
      return [event.type, { tool: event.tool, action: event.action }];
    case 'contract.passed':
      return [event.type, { stage: event.stage, stripped: event.stripped }];
    case 'contract.failed':
      return [event.type, { stage: event.stage, errors: event.errors }];
    case 'run.stopping':
      return [event.type, { status: event.ending.status }];
    case 'run.ended': {
      const { ending } = event;
      if (ending.status === 'completed')
        return ['run.completed', { output: outputOf(ending), truncated: ending.truncated }];
      const { status, ...details } = ending;
      return [`run.${status}`, details];
    }
  }
}
