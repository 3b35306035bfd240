import type { Outgoing } from '@belay/bus';
import type { Machine } from './machine.ts';
import { hasSource, type Plan } from './plan.ts';

/** One send, which the machines of a commit share. */
export class Sending {
  /** Resolves once its messages have reached the bus, and those of the earlier sends that it builds on. */
  readonly done: Promise<void>;
  status: 'open' | 'left' | 'failed' = 'open';

  constructor(sent: Promise<void>, earlier: Set<Sending>) {
    this.done = Promise.all([sent, ...[...earlier].map(({ done }) => done)]).then(
      () => void (this.status = 'left'),
      (error: unknown) => {
        this.status = 'failed';
        throw error;
      },
    );
  }
}

interface Unsent {
  messages: Outgoing[];
  /** Of all that is owed and will then have been sent. */
  ids: Set<string>;
  /** The earlier send that it counts on, if that may yet fail. */
  buildsOn: Sending | undefined;
}

/**
 * What is owed and that this process has not sent. Sending everything on each repeat
 * would make two machines answer each other's repeats for ever.
 */
export function unsentOf<State, Input, Event>(
  plan: Plan<State, Input, Event>,
  { merge = (messages) => messages }: Pick<Machine<State, Input, Event>, 'merge'>,
): Unsent {
  const { base, decision, reports, mayWait, skipped } = plan;
  const earlier = base.sent?.by.status === 'failed' ? undefined : base.sent;
  const isSent = ({ id }: Outgoing): boolean => earlier?.ids.has(id) === true;
  const isReminder = !skipped && hasSource(plan, 'alarm');
  const owed = skipped
    ? decision.owed.filter((one) => isSent(one) || !skipped.has(one.id))
    : decision.owed;
  const unsent = new Map<string, Outgoing>();
  for (const one of owed) if (isReminder || !isSent(one)) unsent.set(one.id, one);
  for (const one of decision.replies) unsent.set(one.id, one);
  const due = mayWait ? [] : reports.filter((one) => !isSent(one));
  const published = mayWait ? reports.filter(isSent) : reports;
  return {
    messages: [...unsent.values(), ...(due.length > 0 ? merge(due) : [])],
    ids: new Set(owed.concat(published).map(({ id }) => id)),
    buildsOn: earlier?.by.status === 'open' ? earlier.by : undefined,
  };
}
