import type { Budget } from '@belay/messages';
import type { ReactNode } from 'react';
import { Fullness } from '../../ui/charts.tsx';
import { count, usd } from '../../ui/formats.ts';

export const scopeOf = ({ scope }: Budget): string =>
  [scope.agent, scope.user === '*' ? 'each user' : scope.user].filter(Boolean).join(', ') ||
  'the tenant';

export const periodOf = ({ currentPeriod, period, timeZone }: Budget): string =>
  currentPeriod ? `${currentPeriod} (${timeZone})` : period;

function Cap({
  spent,
  held,
  cap,
  format,
}: Record<'spent' | 'held' | 'cap', number> & { format(amount: number): string }): ReactNode {
  return (
    <div>
      <Fullness share={cap ? (spent + held) / cap : 1} />
      <small className="text">
        {format(spent)} of {format(cap)}
        {held > 0 && `, and ${format(held)} held`}
      </small>
    </div>
  );
}

/** A meter for each of its caps, since either refuses. */
export function Used({ budget }: { budget: Budget }): ReactNode {
  const { usd: dollars, tokens, spentUsd, heldUsd, spentTokens, heldTokens } = budget;
  return (
    <>
      {dollars !== undefined && (
        <Cap spent={Number(spentUsd)} held={Number(heldUsd)} cap={Number(dollars)} format={usd} />
      )}
      {tokens !== undefined && (
        <Cap
          spent={spentTokens}
          held={heldTokens}
          cap={tokens}
          format={(amount) => `${count(amount)} tokens`}
        />
      )}
    </>
  );
}
