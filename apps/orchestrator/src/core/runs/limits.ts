import { type Bond, type LimitAsk, type Requirement, toBillionths } from '@belay/messages';
import { isMet, keyOf, numberOf, requirementOf, rulesFor } from '@belay/rules';
import {
  counterIn,
  countOfLimit,
  countOfOnce,
  type KeptCounts,
  nameOfLimit,
  ownerOf,
} from '../../agents/limits/counts.ts';
import type { Facts } from '../machine/state.ts';
import type { Arguments } from '../machine/tools/verdicts.ts';
import { factsOf, toolOf } from './gate.ts';

const ONE = toBillionths(1);

interface Uncountable {
  rule: string;
  message: string;
}

export const limitsOf = ({ head, definition }: Facts): NonNullable<Bond['limits']> => ({
  list: definition.limits,
  owner: ownerOf({ name: head.agent, state: definition.state }),
  keptCounts: head.keptCounts,
});

/** Its own, and those of the runs above it, or an agent could pass its limit through a delegate. */
function limitsOver(run: Facts, tool: string) {
  const above = run.head.parent?.bonds.flatMap(({ limits }) => limits ?? []) ?? [];
  return [limitsOf(run), ...above].flatMap(({ list, owner, keptCounts }) =>
    rulesFor(tool, list).map((limit) => ({
      limit,
      owner,
      keptCounts: keptCounts as KeptCounts | undefined,
    })),
  );
}

/** What a call would add to each counter that watches its tool. One that cannot be counted is denied. */
export function asksOf(
  run: Facts,
  tool: string,
  args: Arguments,
  approved: Requirement[],
): LimitAsk[] | Uncountable {
  const variables = { args, run: factsOf(run) };
  const denied = (rule: string, fault: string): Uncountable => ({
    rule,
    message: `The limit "${rule}" cannot count this call, which denies: ${fault}.`,
  });

  const asks: LimitAsk[] = [];
  const { oncePer } = toolOf(run, tool);
  if (oncePer) {
    const rule = `${tool}: once per ${oncePer}`;
    const key = keyOf(oncePer, variables);
    if (key === undefined) return denied(rule, `${oncePer} has no value`);
    const counter = counterIn(countOfOnce(limitsOf(run).owner, tool), run.head.keptCounts, key);
    asks.push({
      counter,
      amount: ONE,
      max: ONE,
      period: 'total',
      timeZone: 'UTC',
      action: 'once',
      rule,
    });
  }
  for (const { limit, owner, keptCounts } of limitsOver(run, tool)) {
    const { sum, per, period, timeZone, action } = limit;
    const rule = nameOfLimit(limit);
    const amount = sum ? numberOf(sum, variables) : 1;
    const key = per ? keyOf(per, variables) : '';
    if (amount === undefined || amount < 0)
      return denied(rule, `${sum} must be a number, and not negative`);
    if (key === undefined) return denied(rule, `${per} has no value`);
    const counter = counterIn(countOfLimit(owner, limit), keptCounts, key);
    const reason = `The limit "${rule}" requires approval:`;
    const requirement =
      action === 'deny' ? undefined : requirementOf(limit, { source: 'limit', rule, reason });
    const isWaived = requirement && isMet(requirement, approved);
    asks.push({
      counter,
      amount: toBillionths(amount),
      max: toBillionths(limit.max),
      period,
      timeZone,
      rule,
      ...(isWaived ? { action: 'count' } : { action, requirement }),
    });
  }
  return asks;
}
