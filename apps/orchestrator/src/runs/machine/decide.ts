import { allowsModel, pausesOver, type Settings } from '@belay/access';
import type { Moment, Tick } from '@belay/durable';
import { BelayError } from '@belay/messages';
import type { Strategies } from '../../strategies/strategies.ts';
import { Course, type Next } from './course.ts';
import {
  onApprovalClosed,
  onCallsJudged,
  onToolFinished,
  onToolNotice,
  openCalls,
} from './decide-calls.ts';
import { onCodeStopped } from './decide-code.ts';
import {
  onContractChecked,
  onPlainOutput,
  onStepFinished,
  onStepNotice,
} from './decide-contract.ts';
import { onBlockFinished } from './decide-context.ts';
import { onModelFinished, onOpinionRead } from './decide-model.ts';
import { onThreadReply } from './decide-thread.ts';
import { onOutside } from './decide-waits.ts';
import type { RunEvent } from './events.ts';
import { started } from './evolve.ts';
import type { RunInput, Start } from './inputs.ts';
import { askModel, fail, stop } from './moves.ts';
import { proceed } from './proceed.ts';
import { type ActiveRun, chainOf, isErased, isWithWorker, type RunState } from './state.ts';
import { viaOf } from './team.ts';

export const decideWith =
  (strategies: Strategies) =>
  (
    run: RunState | undefined,
    input: RunInput | Tick,
    at: Moment,
    settings: Settings,
  ): RunEvent[] => {
    const first = input.type === 'start' ? firstOf(run, input, settings) : undefined;
    if (first?.type === 'run.refused') return [first];
    const before = first ? started(first, at) : run;
    if (before?.ending && (input.type === 'answer' || input.type === 'event'))
      return onOutside(before, input);
    if (!before || before.ending) return [];

    const course = new Course(before, at.now);
    if (first && input.type === 'start') begin(course, input);
    else take(course, input);
    proceed(course, strategies);
    if (input.type === 'model.finished' && input.plain && !course.hasEnded)
      course.add(...onPlainOutput(course.run, input.plain));
    return [...(first ? [first] : []), ...withinPolicy(before, course, settings)];
  };

/** The router checks both again, as it sends the call. This spares a hold, and names the cause. */
function withinPolicy(before: ActiveRun, { run, events }: Course, settings: Settings): Next[] {
  const earlier = events.slice(0, -1);
  const last = events.at(-1);
  if (last?.type !== 'model.requested') return events;
  if (pausesOver(settings, { agent: run.head.agent, via: viaOf(run.head) }).length > 0)
    return before.step.at === 'pause'
      ? []
      : [...earlier, { type: 'pause.waiting', from: last.from }];
  const chain = chainOf(run);
  if (chain.some((model) => allowsModel(settings, model))) return events;
  const message = `The tenant's policy allows none of: ${chain.join(', ')}. Change the policy or the agent.`;
  return [...earlier, fail('model_not_allowed', message)];
}

/** Undefined for a repeat. */
function firstOf(
  run: RunState | undefined,
  { first, deferredAt = Infinity }: Start,
  { restores: count = 0, restoredAt = 0 }: Settings,
): Start['first'] | undefined {
  const { digest, resumedFrom, parent } = first.head;
  if (!run) {
    // A task that came back with a backup may have run since, as an open run may.
    const restores = count - Number(deferredAt < restoredAt);
    const inheritsCount = resumedFrom !== undefined || parent !== undefined;
    return restores && !inheritsCount ? { ...first, head: { ...first.head, restores } } : first;
  }
  if (run.head.digest === digest || (parent && run.ending)) return undefined;
  const cause = isErased(run) ? 'was erased' : 'exists, and was started with another body';
  throw new BelayError('conflict', `The run "${run.id}" ${cause}. Use a new id.`);
}

function begin(course: Course, input: Start): void {
  const { verdicts = [], cancelledBy } = input;
  if (cancelledBy) take(course, input);
  else if (course.run.head.thread) course.add({ type: 'thread.waiting', verdicts });
  else openCalls(course, verdicts);
}

function take(course: Course, input: RunInput | Tick): void {
  const { run, now } = course;
  const { step } = run;
  switch (input.type) {
    case 'hold.ready':
    case 'transcript.missing':
    case 'run.inquire':
      return;
    case 'start':
    case 'cancel': {
      const by = input.type === 'cancel' ? input.by : input.cancelledBy;
      return by && course.add(...stop(run, { status: 'cancelled', by }));
    }
    case 'tick':
      if (step.at === 'pause') return course.add(askModel(run, step.from));
      return step.at === 'outage' && now >= step.until ? course.add(askModel(run)) : undefined;
    case 'answer':
    case 'event':
      return course.add(...onOutside(run, input));
    case 'model.finished':
      return onModelFinished(course, input);
    case 'calls.judged':
      return onCallsJudged(course, input);
    case 'code.stopped':
      return course.add(...onCodeStopped(run, input));
    case 'approval.closed':
      return course.add(...onApprovalClosed(run, input));
    case 'tool.notice':
      return course.add(...(isWithWorker(step) ? onStepNotice : onToolNotice)(run, input));
    case 'thread.granted':
    case 'thread.refused':
      return onThreadReply(course, input);
    case 'tool.finished':
      if (step.at === 'block') return course.add(...onBlockFinished(run, input, now));
      if (step.at === 'custom') return course.add(...onStepFinished(run, input, now));
      return course.add(...onToolFinished(run, input));
    case 'contract.checked':
      return course.add(...(step.at === 'opinion' ? onOpinionRead : onContractChecked)(run, input));
  }
}
