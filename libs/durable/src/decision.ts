import type { Outgoing } from '@belay/bus';
import { BelayError, messageOf } from '@belay/messages';
import type { Machine, Moment, Tick } from './machine.ts';
import type { Projected, Stored } from './storage.ts';

/** What a machine made of all the inputs that one batch had for it. */
export interface Decision<State, Event> {
  state: State | undefined;
  events: Event[];
  /** For each input, what it recorded or why it was refused. */
  verdicts: (Event[] | BelayError)[];
  replies: Outgoing[];
  owed: Outgoing[];
  projected: Projected[];
}

export function expired<State>(
  { expire }: Pick<Machine<State, never, never>, 'expire'>,
  state: State | undefined,
  now: number,
): State | undefined {
  return state && expire ? expire(state, now) : state;
}

export function applyEvents<State, Event>(
  machine: Pick<Machine<State, never, Event>, 'evolve' | 'project'>,
  { state, eventCount }: Pick<Stored<State>, 'state' | 'eventCount'>,
  events: Event[],
  at: Moment,
): { state: State | undefined; projected: Projected[] } {
  const { tenant, id, now } = at;
  const projected: Projected[] = [];
  let [before, seq] = [state, eventCount];
  for (const event of events) {
    const after = machine.evolve(before, event, at);
    const messages = machine.project?.({ tenant, id, now, seq: ++seq, event, before, after });
    if (messages) for (const message of messages) projected.push({ seq, message });
    before = after;
  }
  return { state: before, projected };
}

/** A throw spoils its own input alone, so one bad message cannot hold up a batch. */
export function decideAll<State, Input, Event, Facts>(
  machine: Machine<State, Input, Event, Facts>,
  base: Stored<State>,
  inputs: (Input | Tick)[],
  at: Moment,
  facts: Facts,
): Decision<State, Event> {
  let [state, eventCount] = [expired(machine, base.state, at.now), base.eventCount];
  const [replies, projected]: [Outgoing[], Projected[]] = [[], []];
  const verdicts = inputs.map((input) => {
    try {
      const events = machine.decide(state, input, at, facts);
      const reached = machine.reached?.(events);
      const next = reached
        ? { state: reached, projected: [] }
        : applyEvents(machine, { state, eventCount }, events, at);
      for (const reply of machine.reply?.(next.state, input, at) ?? []) replies.push(reply);
      projected.push(...next.projected);
      state = next.state;
      eventCount += events.length;
      return events;
    } catch (error) {
      return asRefusal(error);
    }
  });
  const events = verdicts.flatMap((verdict) => (verdict instanceof BelayError ? [] : verdict));
  try {
    const owed = state ? machine.owed(state, at) : [];
    return { state, events, verdicts, replies, projected, owed };
  } catch (error) {
    const verdicts = inputs.map(() => asRefusal(error));
    return { state: base.state, events: [], verdicts, replies: [], projected: [], owed: [] };
  }
}

function asRefusal(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  return Object.assign(new BelayError('internal', `A fault in Belay: ${messageOf(error)}`), {
    cause: error,
  });
}
