import { type ModelOutcome, type RunError, toNanos, type ToolOutcome } from '@belay/messages';
import type { RunEvent } from '../../core/machine/events.ts';
import { capOf, plus, spentAgainstCap } from '../../core/machine/model/caps.ts';
import { type ActiveRun, callsOf } from '../../core/machine/state.ts';
import { Account, type CallRecord } from './account.ts';
import { type Answer, answerTo } from './recorded-calls.ts';
import type { Timed } from './run-export.ts';

/** The world ended these runs, and not their agents. */
const OUTSIDE_CAUSES: RunError['code'][] = [
  'budget_exceeded',
  'context_failed',
  'model_not_allowed',
  'model_request_rejected',
  'models_unavailable',
  'price_unknown',
  'thread_busy',
  'thread_conflict',
  'timeout',
];

function isStopFromOutside({ event }: Timed): boolean {
  if (!('ending' in event) || event.ending.status === 'completed') return false;
  return event.ending.status === 'cancelled' || OUTSIDE_CAUSES.includes(event.ending.error.code);
}

const isAModelsAnswer = ({ event }: Timed): boolean =>
  event.type === 'model.answered' ||
  event.type === 'model.consulted' ||
  (event.type === 'model.failed' &&
    (event.attempts.at(-1)?.result === 'overflow' || event.excessTokens !== undefined));

function outcomeOfModel(
  run: ActiveRun,
  event: RunEvent & { type: `model.${string}` },
): ModelOutcome {
  const failed = (
    code: RunError['code'],
    message: string,
    excessTokens?: number,
  ): ModelOutcome => ({
    kind: 'failed',
    error: { code, message },
    excessTokens,
  });
  if (event.type === 'model.failed' && event.excessTokens)
    return failed('budget_exceeded', 'The prompt is too long for the cap.', event.excessTokens);
  if (!('finish' in event)) return failed('model_request_rejected', 'The prompt is too long.');
  const { usd, tokens = Infinity } = capOf(run);
  const spent = event.charge ? plus(spentAgainstCap(run), event.charge) : spentAgainstCap(run);
  if (
    (usd && BigInt(spent.nanos) > toNanos(usd)) ||
    spent.inputTokens + spent.outputTokens > tokens
  )
    return failed('budget_exceeded', 'The recorded answer costs more than the cap leaves.');
  const { text, finish } = event;
  const calls = 'calls' in event ? event.calls : [];
  const proposed = calls.map(({ tool, arguments: args }) => ({ tool, arguments: args }));
  return {
    kind: 'answered',
    answer: { text, finish, calls: proposed, native: 'native' in event ? event.native : undefined },
  };
}

/** Plays the models, workers and people of a recorded run. Each answer is given once. */
export class Recording {
  readonly account = new Account();
  /** False if the run is still open, or was stopped from outside. */
  readonly isWhole: boolean;
  private readonly events: Timed[];
  private readonly unheard = new Map<string, Timed[]>();

  constructor(recorded: Timed[]) {
    const stop = recorded.findIndex(isStopFromOutside);
    this.events = stop < 0 ? recorded : recorded.slice(0, stop);
    this.isWhole = this.events.at(-1)?.event.type === 'run.ended';
    for (const timed of this.events) {
      this.account.add(timed);
      const { event } = timed;
      const kind = isAModelsAnswer(timed) ? 'model' : event.type;
      const queue = event.type === 'context.returned' ? `block ${event.name}` : kind;
      if (!this.unheard.get(queue)?.push(timed)) this.unheard.set(queue, [timed]);
    }
  }

  /** Of all that the run waits for, what came first then. `replayed` knows its calls. */
  next(run: ActiveRun, replayed: Account): Answer | undefined {
    const ofCalls = callsOf(run).map((call) => {
      const own = replayed.calls.get(call.id) as CallRecord;
      const record = this.account.counterpartOf(own);
      const asked = own.events.filter(({ event }) => event.type === 'approval.requested').length;
      return record && answerTo(run, call, record, asked);
    });
    const [answer] = [
      this.forStep(run),
      this.fromOutside(),
      this.fromThread(run),
      this.ofBody(run),
      ...ofCalls,
    ]
      .filter((one) => one !== undefined)
      .sort((a, b) => a.seq - b.seq);
    for (const queue of this.unheard.values()) if (queue[0]?.seq === answer?.seq) queue.shift();
    return answer;
  }

  /** A workflow's call may be withdrawn while it still waits for the gate. */
  wasNeverJudged(call: CallRecord): boolean {
    const event = this.account.counterpartOf(call)?.events[0]?.event;
    return event?.type === 'tool.finished' && event.error?.code === 'withdrawn';
  }

  private fromOutside(): Answer | undefined {
    const [timed] = this.unheard.get('event.received') ?? [];
    if (timed?.event.type !== 'event.received') return undefined;
    const { name, data, by } = timed.event;
    return { ...timed, input: { type: 'event', name, data, by } };
  }

  private fromThread({ id, thread }: ActiveRun): Answer | undefined {
    const [timed] = this.unheard.get('thread.wanted') ?? [];
    return (
      timed &&
      thread && { ...timed, input: { type: 'thread.wanted', id, runId: id, number: thread.number } }
    );
  }

  /** A replay has no worker, so it takes the body to have done as it did. */
  private ofBody({ id: runId, body }: ActiveRun): Answer | undefined {
    const [timed] = this.unheard.get('body.stopped') ?? [];
    if (!body?.commandId || timed?.event.type !== 'body.stopped') return undefined;
    const { calls = [], marks = [], withdrawn, end: ending } = timed.event;
    const steps = calls.map((call, i) => ({
      ...call,
      arguments: JSON.parse(call.arguments) as unknown,
      mark: marks[i],
    }));
    const outcome = { kind: 'succeeded', result: { steps, withdrawn, ending } } as const;
    return {
      ...timed,
      input: { type: 'tool.finished', id: body.commandId, runId, outcome, activeMs: 0 },
    };
  }

  private forStep(run: ActiveRun): Answer | undefined {
    const { step, id: runId } = run;
    const kinds: Record<string, string> = {
      thread: 'thread.entered',
      custom: 'contract.returned',
      block: `block ${step.at === 'block' && step.name}`,
      model: 'model',
    };
    const [timed] = this.unheard.get(kinds[step.at] ?? '') ?? [];
    if (!timed) return undefined;
    const { event } = timed;
    const ref = { id: 'id' in step ? step.id : runId, runId };
    if (event.type === 'thread.entered') {
      // What a rewound run recorded is the memory that it went back to.
      const memory = run.rewind ? { ...event.memory, last: run.rewind.from } : event.memory;
      return { ...timed, input: { ...event, ...ref, type: 'thread.granted', memory } };
    }
    if ('attempts' in event) {
      const { attempts, charge, activeMs } = event;
      const outcome = outcomeOfModel(run, event);
      const work = { outcome, attempts, charge, activeMs, verdicts: [] };
      return { ...timed, input: { type: 'model.finished', ...ref, ...work } };
    }
    const outcome = this.outcomeOfWorker(timed);
    return { ...timed, input: { type: 'tool.finished', ...ref, outcome, activeMs: 0 } };
  }

  /** Of a context block or a custom step, whose value is in the event after it. */
  private outcomeOfWorker({ seq, event }: Timed): ToolOutcome {
    if (event.type === 'context.returned') return { kind: 'succeeded', result: event.text };
    const action = event.type === 'contract.returned' ? event.action : 'none';
    if (action === 'none') return { kind: 'failed', message: 'It failed in the recording.' };
    const after = this.events[seq]?.event;
    const result = {
      action,
      ...(after?.type === 'contract.failed' && { message: after.errors[0]?.message }),
      ...(action === 'transform' &&
        after?.type === 'contract.requested' && { value: after.progress?.value }),
    };
    return { kind: 'succeeded', result };
  }
}
