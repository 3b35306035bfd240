import type { Hold, LedgerEvent } from '@belay/budget-ledger';
import { EACH_USER, type Run, toNanos } from '@belay/messages';
import { addTo, type Check } from './check.ts';
import { agentNamed } from './facts.ts';

type ModelHold = Hold & { kind: 'model' };

const heldBy = ({ grant }: ModelHold): bigint => BigInt((grant.lease ?? grant.worstCase).nanos);

/** No cap is exceeded, by the provider's and the workers' counts, and the worst case is held first. */
export const capsHold: Check = ({ terms, history, demand }) => {
  const open = new Map<string, ModelHold>();
  /** Held or charged: by run, and by period of a budget's counter. */
  const covered = new Map<string, bigint>();
  const committed = new Map<string, bigint>();
  const billed = new Map<string, bigint>();
  const reported = new Map<string, bigint>();
  const isWithin = (nanos: bigint, usd: string | undefined): boolean =>
    usd === undefined || nanos <= toNanos(usd);

  function commit({ runId, shares }: ModelHold, nanos: bigint): void {
    addTo(covered, history.originOf(runId), nanos);
    for (const { counter, round, budget } of shares) {
      if (budget?.unit !== 'usd') continue;
      const { usd, scope } = terms.budgets[budget.name] ?? {};
      // A budget for each user also counts their sum, which has no cap.
      if (scope?.user === EACH_USER && budget.user === undefined) continue;
      const sum = addTo(committed, `${counter} ${round}`, nanos);
      demand(isWithin(sum, usd), `the ledger granted more than the budget ${budget.name}`);
    }
  }

  function onLedger(event: LedgerEvent): void {
    if (event.type === 'hold.set' && event.hold.kind === 'model') {
      open.set(event.id, event.hold);
      commit(event.hold, heldBy(event.hold));
    }
    if (event.type !== 'hold.closed') return;
    const hold = open.get(event.id);
    open.delete(event.id);
    const charged = (event.spend?.charges ?? []).reduce(
      (sum, { nanos }) => sum + BigInt(nanos),
      0n,
    );
    if (hold) commit(hold, charged - heldBy(hold));
  }

  function onBill(runId: string, nanos: bigint): void {
    const { budget, thread } = terms.agent;
    const ofRun = addTo(billed, `run ${runId}`, nanos);
    const ofUser = addTo(billed, `user ${history.runs.get(runId)?.user}`, nanos);
    const ofAll = addTo(billed, 'all', nanos);
    demand(ofRun <= (covered.get(runId) ?? 0n), `${runId} was billed more than is held or charged`);
    demand(isWithin(ofRun, budget?.usd), `the provider billed more than the cap of ${runId}`);
    // A story with a thread has no runs outside it.
    demand(isWithin(ofAll, thread?.budget?.usd), "the provider billed more than the thread's cap");
    for (const [name, { usd, scope, period }] of Object.entries(terms.budgets)) {
      const sum = scope.user === EACH_USER ? ofUser : ofAll;
      // A world crosses one midnight.
      const periods = period === 'total' ? 1n : 2n;
      demand(isWithin(sum / periods, usd), `the provider billed more than the budget ${name}`);
    }
  }

  function onResult({ id, agent, usage, parentRunId }: Run): void {
    const cost = toNanos(usage.costUsd);
    const origin = history.originOf(id);
    demand(isWithin(cost, agentNamed(terms, agent)?.budget?.usd), `${id} cost over its cap`);
    if (parentRunId || history.results.has(id)) return;
    const isCounted = addTo(reported, origin, cost) >= (billed.get(`run ${origin}`) ?? 0n);
    demand(isCounted, `${id} cost less than the provider billed`);
  }

  return (fact) => {
    if (fact.type === 'ledger') onLedger(fact.event);
    if (fact.type === 'billed') onBill(fact.runId, fact.nanos);
    if (fact.type === 'result') onResult(fact.run);
    if (fact.type !== 'succeeded') return;
    // The stories' only sum is of `args.amount`.
    for (const { tool, action, sum, max } of terms.agent.limits) {
      if (tool !== fact.call.tool || action !== 'deny') continue;
      const given = history
        .successesWith(fact.call)
        .reduce((all, call) => all + (sum ? Number(call.arguments.amount) : 1), 0);
      demand(given <= max, `workers gave away more than the limit on ${tool}`);
    }
  };
};
