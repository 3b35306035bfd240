import type { KnownEvent, Usage } from '@belay/messages';
import { asText, moment, parsedIfJson } from '../../ui/formats.ts';

type DataOf<Type> = Extract<KnownEvent, { type: Type }>['data'];

export interface Call {
  callId: string;
  tool: string;
  step?: string;
  place?: string;
  arguments?: unknown;
  approvals: (DataOf<'approval.requested'> & { closed?: DataOf<'approval.closed'> })[];
  /** What its user was asked, and has said. */
  confirmations?: { arguments: unknown; closed?: DataOf<'confirmation.closed'> }[];
  childRunId?: string;
  /** Why it is neither running nor ended. A deferred one waits for an earlier call, which it may repeat. */
  hold?: 'waiting' | 'deferred' | 'paused' | 'finishes_later' | 'not_finished';
  /** When the result of one that finishes later is due. */
  dueBy?: string;
  end?: DataOf<'tool.finished'>;
}

export type Entry = { seq: number } & (
  | { kind: 'said'; who: 'Input' | 'Output' | 'Event'; value: unknown }
  | ({ kind: 'answer'; isAside: boolean; number: number } & Partial<
      Omit<DataOf<'model.answered'>, 'usage'>
    > & {
        usage?: Usage | null;
      })
  | { kind: 'call'; call: Call }
  | { kind: 'note'; label: string; text?: string; tone?: 'warn' | 'bad' }
);

export function stateOfCall({ end, hold }: Call): string {
  if (!end) return hold ?? 'running';
  return end.isRepeat
    ? 'not_run_again'
    : end.isStubbed
      ? 'stubbed'
      : (end.error?.code ?? 'succeeded');
}

function entryOf({ seq, type, data }: KnownEvent, modelCalls: number): Entry | undefined {
  const note = (label: string, text?: string, tone?: 'warn' | 'bad'): Entry => ({
    seq,
    kind: 'note',
    label,
    text,
    tone,
  });
  switch (type) {
    case 'run.started':
      return { seq, kind: 'said', who: 'Input', value: data.input };
    case 'run.completed':
      return { seq, kind: 'said', who: 'Output', value: data.output };
    case 'client.requested':
      // The run's start has shown the first.
      return seq > 2 && data.input
        ? { seq, kind: 'said', who: 'Input', value: data.input }
        : undefined;
    case 'client.left':
      return note(
        'Its client has stopped waiting',
        'The same request, sent again, goes on from here.',
      );
    case 'event.received':
      return { seq, kind: 'said', who: 'Event', value: data };
    case 'model.answered':
    case 'model.consulted':
    case 'model.failed':
      return {
        seq,
        kind: 'answer',
        number: modelCalls,
        isAside: type === 'model.consulted',
        ...data,
      };
    case 'contract.failed': {
      const faults = data.errors.map(({ path, message }) =>
        path ? `${path}: ${message}` : message,
      );
      return note(`The ${data.stage} broke its contract`, faults.join('\n'), 'warn');
    }
    case 'contract.passed':
      return data.stripped.length > 0
        ? note('Repaired with no model call', `Stripped: ${data.stripped.join(', ')}`)
        : undefined;
    case 'strategy.moved':
      return data.say ? note('The model is told', data.say) : undefined;
    case 'context.returned':
      return note(`Context: ${data.name}`, data.text);
    case 'compaction.ended':
      return note('The oldest turns were compacted', data.summary);
    case 'outage.waiting':
      return note('No model answers', `It waits until ${moment(data.until)}.`, 'warn');
    case 'pause.waiting':
    case 'tool.paused':
      return note('Held back by a pause', undefined, 'warn');
    case 'tool.retrying':
      return note(`${data.tool ?? 'A call'} is tried again`, undefined, 'warn');
    case 'tool.old_code':
      return note("A worker's code differs from what the run has done", data.reason, 'warn');
    case 'run.stopping':
      return note(
        data.status === 'cancelled' ? 'Asked to cancel' : 'It is stopping',
        'It ends once its open calls have ended or are withdrawn.',
      );
    case 'run.failed':
      return note(`Failed: ${data.error.code}`, data.error.message, 'bad');
    case 'thread.left':
      return note('It lets later messages of its thread go first');
    case 'run.cancelled':
      return note('Cancelled');
    default:
      return (type as string) === 'run.erased' ? note('Its content has been erased') : undefined;
  }
}

const HOLDS: Partial<Record<KnownEvent['type'], Call['hold']>> = {
  'approval.requested': 'waiting',
  'confirmation.requested': 'waiting',
  'wait.began': 'waiting',
  'tool.outcome_unknown': 'waiting',
  'tool.old_code': 'waiting',
  'tool.deferred': 'deferred',
  'tool.paused': 'paused',
  'tool.later': 'finishes_later',
};

const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled'];

function noteOn(call: Call, { type, data }: KnownEvent): void {
  if (type === 'approval.requested') call.approvals.push({ ...data });
  if (type === 'approval.closed') Object.assign(call.approvals.at(-1) ?? {}, { closed: data });
  if (type === 'tool.requested' || type === 'approval.requested') call.arguments = data.arguments;
  if (type === 'confirmation.requested')
    (call.confirmations ??= []).push({ arguments: data.arguments });
  if (type === 'confirmation.closed')
    Object.assign(call.confirmations?.at(-1) ?? {}, { closed: data });
  if (type === 'child.noticed') call.childRunId = data.runId;
  if (type === 'tool.finished')
    Object.assign(call, { end: data, childRunId: data.childRunId ?? call.childRunId });
  if (type === 'tool.later') call.dueBy = data.until;
  if (type === 'child.noticed') call.hold = data.waits.length > 0 ? 'waiting' : undefined;
  else if (type !== 'tool.progress') call.hold = HOLDS[type];
}

/** A run's events as a person reads them: each call in one place, from its proposal to its end. */
export function storyOf(events: KnownEvent[]): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, Call>();
  function open(seq: number, call: Omit<Call, 'approvals'>): Call {
    const opened = { ...call, approvals: [] };
    calls.set(call.callId, opened);
    entries.push({ seq, kind: 'call', call: opened });
    return opened;
  }
  let modelCalls = 0;
  for (const event of events) {
    const { seq, type, data } = event;
    if (type === 'model.requested') modelCalls++;
    if (ENDINGS.includes(type)) for (const call of calls.values()) call.hold = 'not_finished';
    const entry = entryOf(event, modelCalls);
    if (entry) entries.push(entry);
    for (const call of ('calls' in data && data.calls) || [])
      open(seq, { ...call, arguments: parsedIfJson(asText(call.arguments)) });
    // A resumed run or a fork finishes calls that no answer of its own made.
    if ('callId' in data && data.callId)
      noteOn(
        calls.get(data.callId) ??
          open(seq, { callId: data.callId, tool: ('tool' in data && data.tool) || 'code' }),
        event,
      );
  }
  return entries;
}
