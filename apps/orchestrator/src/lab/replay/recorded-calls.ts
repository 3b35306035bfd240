import type { Tick } from '@belay/durable';
import type { LimitAsk, ToolOutcome } from '@belay/messages';
import { digestOf } from '@belay/rules';
import type { CallEvent, CallFinished, RunEvent } from '../../core/machine/events.ts';
import type { RunInput } from '../../core/machine/inputs.ts';
import type { ActiveRun, Call } from '../../core/machine/state.ts';
import { questionIdOf } from '../../core/machine/waits/decide-waits.ts';
import type { CallRecord } from './account.ts';
import type { Timed } from './run-export.ts';

export type Answer = Omit<Timed, 'event'> & { event?: RunEvent; input: RunInput | Tick };

// What the recording of one call answers to the same call in a replay.

const REPLAY = { name: 'replay', via: 'run' } as const;

function eventsOf<Type extends CallEvent['type']>({ events }: CallRecord, type: Type) {
  return events.filter(({ event }) => event.type === type) as Timed<CallEvent & { type: Type }>[];
}

/** No counter is at hand. A limit stops a call if it did then, or if the call alone passes it. */
function rulingOfLimits(
  call: Call & { phase: 'tool' },
  record: CallRecord,
  asked: number,
): ToolOutcome | undefined {
  // A person may have changed the arguments, so only what lies between two decisions counts.
  const decisions = [0, ...eventsOf(record, 'approval.closed').map(({ seq }) => seq)];
  const [from = Infinity, to = Infinity] = decisions.slice(asked);
  const then = record.events.filter(({ seq }) => seq > from && seq < to);
  const stoppedBy = then.flatMap(({ event }) =>
    event.ruling && event.ruling.action !== 'allow' ? event.ruling.rules : [],
  );
  const isPassed = ({ action, rule, amount, max }: LimitAsk): boolean =>
    action !== 'count' && (stoppedBy.includes(rule) || BigInt(amount) > BigInt(max));
  const passed = call.asks.filter(isPassed);
  const denying = passed.find(({ action }) => action === 'once' || action === 'deny');
  if (denying) {
    const code = denying.action === 'once' ? 'already_done' : 'limit_exceeded';
    const message = `The limit "${denying.rule}" denies this call.`;
    return { kind: 'refused', code, rule: denying.rule, message };
  }
  const by = passed.flatMap(({ requirement }) => requirement ?? []);
  return call.thenAsk || by.length > 0 ? { kind: 'needs_approval', by } : undefined;
}

function outcomeOf({
  error,
  state,
  files,
  mayHaveActed,
  ...rest
}: CallFinished): ToolOutcome | undefined {
  if (!error)
    return { kind: 'succeeded', result: 'result' in rest ? rest.result : null, state, files };
  if (error.code === 'tool_failed') return { kind: 'failed', ...error, mayHaveActed };
  if (error.code === 'outcome_unknown') return { kind: 'unknown' };
  return error.code === 'withdrawn' ? { kind: 'withdrawn' } : undefined;
}

/** `asked` is how often the replay has asked a person about it. */
export function answerTo(
  run: ActiveRun,
  call: Call,
  record: CallRecord,
  asked: number,
): Answer | undefined {
  const [end] = eventsOf(record, 'tool.finished');
  if (call.phase === 'approval') {
    const closed = eventsOf(record, 'approval.closed')[asked - 1];
    if (!closed) return undefined;
    const { type, status, decision, approvers } = closed.event;
    const digest = digestOf(decision?.decision === 'modify' ? decision.arguments : call.arguments);
    const ref = { id: call.approvalId, runId: run.id, callId: call.id };
    const input = { type, ...ref, status, decision, approvers, requirements: call.by, digest };
    return { ...closed, input };
  }
  if (call.phase === 'wait') {
    const { kind } = call.awaited;
    if (!end || (kind === 'event' && !end.event.error)) return undefined;
    if (kind !== 'question' || end.event.error) return { ...end, input: { type: 'tick' } };
    const questionId = questionIdOf(run, call);
    return { ...end, input: { type: 'answer', questionId, answer: end.event.result, by: REPLAY } };
  }
  if (call.phase !== 'tool') return undefined;
  const ref = { type: 'tool.finished', id: call.commandId, runId: run.id } as const;
  const stopped = rulingOfLimits(call, record, asked);
  if (stopped) {
    const when = stopped.kind === 'refused' ? end : undefined;
    return { seq: 0, at: 0, ...when, input: { ...ref, outcome: stopped, activeMs: 0 } };
  }
  const outcome = end && outcomeOf(end.event);
  if (!outcome) return undefined;
  const { activeMs, child, spent } = end.event;
  return { ...end, input: { ...ref, outcome, activeMs, child, spent } };
}
