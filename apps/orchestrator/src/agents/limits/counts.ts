import { deriveId } from '@belay/durable';
import type { AgentDefinition, Limit } from '@belay/messages';

/** What the ids of one limit's counters derive from. Each value of its `per` has a counter. */
export type Count = [kind: 'limit' | 'once', ...parts: string[]];

/** The counts that edited limits go on with, under the names of those that they would have begun. */
export type KeptCounts = Record<string, Count>;

export const nameOfCount = (count: Count): string => JSON.stringify(count);

export const withoutSpaces = (expression = ''): string => expression.replace(/\s/g, '');

/** A class compiles to several agents, which must not each get a count of their own. */
export const ownerOf = ({ name, state }: Pick<AgentDefinition, 'name' | 'state'>): string =>
  state?.name ?? name;

/** Not by version, name, max or action, so that a changed agent goes on from what is counted. */
export function countOfLimit(owner: string, { tool, sum, per, period, timeZone }: Limit): Count {
  const zone = period === 'total' ? '' : timeZone;
  return ['limit', owner, tool, withoutSpaces(sum), withoutSpaces(per), period, zone];
}

export const countOfOnce = (owner: string, tool: string): Count => ['once', owner, tool];

export function counterIn(own: Count, kept: KeptCounts | undefined, key: string): string {
  const [kind, ...parts] = kept?.[nameOfCount(own)] ?? own;
  return deriveId(kind, ...parts, key);
}

export function nameOfLimit({ name, tool, sum, per, period, max }: Limit): string {
  if (name) return name;
  const when = period === 'total' ? 'in total' : `a ${period}`;
  return `${tool}: at most ${max} ${sum ? `of ${sum}` : 'calls'}${per ? ` per ${per}` : ''} ${when}`;
}
