import type { Outgoing } from '@belay/bus';
import { BelayError, messageOf } from '@belay/messages';
import type { Machine, Moment, Tick } from './machine.ts';
import type { Stored } from './storage.ts';

/** What a machine made of all the inputs that one batch had for it. */
export interface Decision<State, Event> {
  state: State | undefined;
  events: Event[];
  /** For each input, what it recorded or why it was refused. */
  verdicts: (Event[] | BelayError)[];
  replies: Outgoing[];
  owed: Outgoing[];
  /** What the events tell. */
  news: Outgoing[];
}

export function applyEvents<State, Event>(
  machine: Pick<Machine<State, never, Event>, 'evolve' | 'tell'>,
  { state, eventCount }: Pick<Stored<State>, 'state' | 'eventCount'>,
  events: Event[],
  at: Moment,
): { state: State | undefined; news: Outgoing[] } {
  const { tenant, id, now } = at;
  const news: Outgoing[] = [];
  let [before, seq] = [state, eventCount];
  for (const event of events) {
    const after = machine.evolve(before, event, at);
    const told = machine.tell?.({ tenant, id, now, seq: ++seq, event, before, after });
    if (told) for (const message of told) news.push(message);
    before = after;
  }
  return { state: before, news };
}

/** A throw spoils its own input alone, so one bad message cannot hold up a batch. */
export function decideAll<State, Input, Event, Facts>(
  machine: Machine<State, Input, Event, Facts>,
  base: Stored<State>,
  inputs: (Input | Tick)[],
  at: Moment,
  facts: Facts,
): Decision<State, Event> {
  let { state, eventCount } = base;
  const [replies, news]: [Outgoing[], Outgoing[]] = [[], []];
  const verdicts = inputs.map((input) => {
    try {
      const events = machine.decide(state, input, at, facts);
      const reached = machine.reached?.(events);
      const next = reached
        ? { state: reached, news: [] }
        : applyEvents(machine, { state, eventCount }, events, at);
      for (const reply of machine.reply?.(next.state, input, at) ?? []) replies.push(reply);
      news.push(...next.news);
      state = next.state;
      eventCount += events.length;
      return events;
    } catch (error) {
      return asRefusal(error);
    }
  });
  const events = verdicts.flatMap((verdict) => (verdict instanceof BelayError ? [] : verdict));
  try {
    return { state, events, verdicts, replies, news, owed: state ? machine.owed(state, at) : [] };
  } catch (error) {
    const verdicts = inputs.map(() => asRefusal(error));
    return { state: base.state, events: [], verdicts, replies: [], news: [], owed: [] };
  }
}

function asRefusal(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  return Object.assign(new BelayError('internal', `A fault in Belay: ${messageOf(error)}`), {
    cause: error,
  });
}
