import type { Outgoing } from '@belay/bus';
import type { Cached } from './machine-cache.ts';
import { hasSource, type Plan, type Standing } from './plan.ts';
import type { Sending } from './sending.ts';

type Topics = readonly Outgoing['topic'][];

/** The part of a commit's messages that was sent before the commit was on disk. */
export interface Ahead {
  topics: Topics;
  sent: Promise<void>;
}

/** An alarm and a failed send both mean that nothing can be taken as sent. */
function earlierOf<State, Input, Event>(plan: Plan<State, Input, Event>): Cached<State>['sent'] {
  const { sent } = plan.base;
  return hasSource(plan, 'alarm') || sent?.by.status === 'failed' ? undefined : sent;
}

/** A commit's machines share its send. A handler waits for that, and its topic for the handler. */
const mayLinger = <State, Input, Event>(plan: Plan<State, Input, Event>): boolean =>
  plan.submissions.every(({ source }) => source === 'caller') &&
  plan.decision.owed.some((one) => one.mayLinger);

/**
 * What is owed and that this process has not sent. Sending everything on each repeat
 * would make two machines answer each other's repeats for ever.
 */
export function unsentOf<State, Input, Event>(plans: Plan<State, Input, Event>[]): Outgoing[] {
  const messages: Outgoing[] = [];
  for (const plan of plans) {
    const earlier = earlierOf(plan);
    const unsent = new Map<string, Outgoing>();
    for (const one of plan.decision.owed)
      if (!earlier?.owedIds.has(one.id)) unsent.set(one.id, one);
    for (const one of plan.decision.replies) unsent.set(one.id, one);
    for (const one of unsent.values()) messages.push(one);
  }
  if (plans.every(mayLinger)) return messages;
  return messages.map((one) => (one.mayLinger ? { ...one, mayLinger: false } : one));
}

/** Those that `unsentOf` counts on, and that may yet fail. */
export function openSendingsOf<State, Input, Event>(
  plans: Plan<State, Input, Event>[],
): Set<Sending> {
  const open = new Set<Sending>();
  for (const plan of plans) {
    const by = earlierOf(plan)?.by;
    if (by?.status === 'open') open.add(by);
  }
  return open;
}

/** Whether the write's place proves every decision, and one of them has something for the topics. */
export function mayGoAhead<State, Input, Event>(
  plans: Plan<State, Input, Event>[],
  topics: Topics,
): boolean {
  const isFor = ({ topic }: Outgoing): boolean => topics.includes(topic);
  return (
    plans.every((plan) => plan.change && !hasSource(plan, 'alarm')) &&
    plans.some(({ decision }) => decision.owed.some(isFor) || decision.replies.some(isFor))
  );
}

/** A commit sends once, but each alarm by itself, so that a message that can never leave holds up no other for good. */
export function bySend<State, Input, Event>(
  plans: Standing<State, Input, Event>[],
): Standing<State, Input, Event>[][] {
  const rung = plans.filter((plan) => hasSource(plan, 'alarm'));
  return [plans.filter((plan) => !hasSource(plan, 'alarm')), ...rung.map((plan) => [plan])];
}
