import type { Happening } from '@belay/durable';
import { type Action, type AuditRecord, READ_RESULT } from '@belay/messages';
import { digestOf } from '@belay/rules';
import { BUILT_IN } from '../../../agents/tools/built-in-tools.ts';
import type { CallEvent, RunEvent } from '../events.ts';
import { type ActiveRun, type Call, callsOf, isWithWorker, type RunState } from '../state.ts';
import { trailAfter } from '../tools/evolve-calls.ts';
import type { Ruling } from '../tools/verdicts.ts';

/** A question is audited, since a person answers it. */
const UNAUDITED: string[] = [
  READ_RESULT,
  BUILT_IN.code,
  BUILT_IN.sleep,
  BUILT_IN.event,
  BUILT_IN.choice,
];

const REPEATED = { code: 'already_done', message: 'It was given its earlier result.' };

const STUBBED = { code: 'stubbed', message: 'A trial was given a stub.' };

type Entry = Pick<AuditRecord, 'type' | 'actor' | 'data'>;

export function auditEntriesOf({
  event,
  before: run,
  after: { head },
}: Happening<RunState, RunEvent>): Entry[] {
  const { agent, resumedFrom, fork } = head;
  if (event.type === 'run.started') {
    if (resumedFrom)
      return [{ type: 'run.resumed', actor: event.by, data: { agent, resumedFrom } }];
    const data = { agent, forkedFrom: fork?.runId, seq: fork?.seq };
    return fork ? [{ type: 'run.forked', actor: event.by, data }] : [];
  }
  if (!run || run.ending) return [];
  if ('ending' in event && event.ending.status === 'cancelled' && !run.stopping)
    return [{ type: 'run.cancelled', actor: event.ending.by, data: { agent } }];
  if (event.type === 'contract.returned' || event.type === 'run.ended')
    return stepEntries(run, event.ruling);
  if (!('callId' in event) || UNAUDITED.includes(event.tool)) return [];
  const call = callsOf(run).find(({ id }) => id === event.callId);
  return call ? callEntries(run, call, event) : [];
}

function subjectOf(
  { head }: ActiveRun,
  callId: string,
  tool: string,
): Pick<Action, 'callId' | 'agent' | 'agentVersion' | 'user' | 'tool'> {
  return {
    callId,
    agent: head.agent,
    agentVersion: head.agentVersion,
    user: head.user ?? null,
    tool,
  };
}

/** Of a custom step or a computed context block. */
function stepEntries(run: ActiveRun, ruling: Ruling | undefined): Entry[] {
  const { step } = run;
  if (!ruling || !isWithWorker(step)) return [];
  const args =
    step.at === 'custom' ? { stage: step.progress.stage, value: step.progress.value } : {};
  const data = { ...subjectOf(run, step.id, step.tool), arguments: args, ...ruling };
  return [{ type: 'policy.decided', data }];
}

function callEntries(run: ActiveRun, call: Call, event: CallEvent): Entry[] {
  const { callId, tool, ruling } = event;
  const subject = subjectOf(run, callId, tool);
  const { proposed, rules, approvers } = trailAfter(call, event);
  const entries: Entry[] = [];
  if (ruling) {
    const { action, rules } = ruling;
    const args = call.phase === 'tool' ? call.arguments : proposed;
    entries.push({ type: 'policy.decided', data: { ...subject, arguments: args, action, rules } });
  }
  if (event.type === 'approval.closed' && event.by && call.phase === 'approval') {
    const isConfirmed = event.decision?.decision === 'approve';
    const data = {
      ...subject,
      arguments: call.arguments,
      digest: digestOf(call.arguments),
      isConfirmed,
    };
    entries.push({ type: 'confirmation.answered', actor: event.by, data });
  }
  if (event.type === 'tool.finished') {
    const { code = 'succeeded', message = null } =
      (event.repeats && REPEATED) ?? (event.isStubbed && STUBBED) ?? event.error ?? {};
    const wasHandedOut = ['succeeded', 'tool_failed', 'outcome_unknown'].includes(code);
    const action: Omit<Action, 'at' | 'runId'> = {
      ...subject,
      proposedArguments: proposed,
      arguments: call.phase === 'tool' && wasHandedOut ? call.arguments : null,
      rules,
      approvers,
      outcome: code,
      detail: message,
    };
    entries.push({ type: 'tool.finished', data: action });
  }
  return entries;
}
