import { commandTo, type Outgoing } from '@belay/bus';
import { type Amount, BUDGET_LEASE_MS, type HoldClose, larger, worstCostOf } from '@belay/messages';
import type { ModelWork } from '../events.ts';
import { type ActiveRun, chainOf, type Lease, type RunState } from '../state.ts';

// What the ledger holds for a run. It is returned with its charges when the run ends or waits, or its time is up.

const tokensOf = ({ inputTokens, outputTokens }: Amount): number => inputTokens + outputTokens;

type Changes = Pick<ActiveRun, 'lease' | 'returned'>;

export function returnLease({ lease, returned }: Changes): Changes {
  if (!lease) return { lease, returned };
  const { id, grant, charges } = lease;
  return { lease: undefined, returned: { id, grant, charges } };
}

/** `run` is still at the call's step. */
export function afterCall(run: ActiveRun, { id, hold, charge }: ModelWork, now: number): Changes {
  const { step, lease, spent, returned } = run;
  if (step.at !== 'model') return { lease, returned };
  const charges = charge ? [charge] : [];
  let next: Lease | undefined;
  if (step.isDrawn && lease) next = { ...lease, charges: [...lease.charges, ...charges] };
  else if (hold?.lease) {
    next = {
      id,
      grant: hold.grant,
      charges,
      until: step.since + BUDGET_LEASE_MS,
      models: chainOf(run).slice(step.from).join(),
      prices: hold.lease.prices,
      maxTokens: tokensOf(spent) + hold.lease.tokens,
      maxNanos: BigInt(spent.nanos) + BigInt(hold.lease.nanos),
    };
  } else {
    // A charge with no hold is from before runs closed their own, and the router has closed that.
    const close = hold || !charge ? { id, grant: hold?.grant ?? 0, charges } : returned;
    return { lease: undefined, returned: close };
  }
  const changes = { lease: next, returned };
  return now < next.until ? changes : returnLease(changes);
}

export function expireLease(run: RunState, now: number): RunState {
  if (run.ending || !run.lease || now < run.lease.until || run.step.at === 'model') return run;
  return { ...run, ...returnLease(run) };
}

export function worstCaseUnder({ prices }: Lease, bound: Omit<Amount, 'nanos'>): Amount {
  const costs = prices.map((price) => (price ? worstCostOf(bound, price) : 0n));
  return { ...bound, nanos: String(costs.reduce(larger, 0n)) };
}

export function hasRoom({ spent }: ActiveRun, lease: Lease, bound: Omit<Amount, 'nanos'>): boolean {
  const worstCase = worstCaseUnder(lease, bound);
  return (
    BigInt(spent.nanos) + BigInt(worstCase.nanos) <= lease.maxNanos &&
    tokensOf(spent) + tokensOf(worstCase) <= lease.maxTokens
  );
}

export function closeOf(
  { tenant, id: runId }: Pick<RunState, 'tenant' | 'id'>,
  close: Omit<HoldClose, 'type' | 'runId'> | undefined,
): Outgoing[] {
  return close ? [commandTo('ledger', { tenant }, { type: 'hold.close', runId, ...close })] : [];
}
