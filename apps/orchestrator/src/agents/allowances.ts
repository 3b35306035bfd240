import type { Durable, Machine } from '@belay/durable';
import { Allowance } from '@belay/rules';

export const allowanceOf = (
  { pool }: Durable,
  tenant: string,
  mustNotWait = false,
): Allowance | undefined => pool && new Allowance(pool, tenant, mustNotWait);

/** The same machine, whose decisions leave costly rules and searches to a thread. */
export function withAllowances<State, Input extends object, Event, Facts>(
  machine: Machine<State, Input, Event, Facts>,
  { pool }: Durable,
): typeof machine {
  if (!pool) return machine;
  // An input that must wait comes again as the same object.
  const waiting = new WeakMap<object, Allowance>();
  return {
    ...machine,
    decide(state, input, at, facts) {
      const allowance = waiting.get(input) ?? new Allowance(pool, at.tenant);
      try {
        return allowance.decide(() => machine.decide(state, input, at, facts));
      } catch (error) {
        waiting.set(input, allowance);
        throw error;
      }
    },
  };
}
