import type { Outgoing } from '@belay/bus';
import { BelayError, messageOf } from '@belay/messages';
import type { Machine, Moment, Tick } from './machine.ts';

/** What a machine made of all the inputs that one batch had for it. */
export interface Decision<State, Event> {
  state: State | undefined;
  events: Event[];
  /** For each input, what it recorded or why it was refused. */
  verdicts: (Event[] | BelayError)[];
  replies: Outgoing[];
  owed: Outgoing[];
}

/** A throw spoils its own input alone, so one bad message cannot hold up a batch. */
export function decideAll<State, Input, Event>(
  machine: Machine<State, Input, Event>,
  before: State | undefined,
  inputs: (Input | Tick)[],
  at: Moment,
): Decision<State, Event> {
  let state = before;
  const replies: Outgoing[] = [];
  const verdicts = inputs.map((input) => {
    try {
      const events = machine.decide(state, input, at);
      const next = events.reduce((current, event) => machine.evolve(current, event, at), state);
      replies.push(...(machine.reply?.(next, input, at) ?? []));
      state = next;
      return events;
    } catch (error) {
      return asRefusal(error);
    }
  });
  const events = verdicts.flatMap((verdict) => (verdict instanceof BelayError ? [] : verdict));
  try {
    return { state, events, verdicts, replies, owed: state ? machine.owed(state, at) : [] };
  } catch (error) {
    const verdicts = inputs.map(() => asRefusal(error));
    return { state: before, events: [], verdicts, replies: [], owed: [] };
  }
}

function asRefusal(error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  return Object.assign(new BelayError('internal', `A fault in Belay: ${messageOf(error)}`), {
    cause: error,
  });
}
