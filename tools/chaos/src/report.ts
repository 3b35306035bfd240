import type { Trial } from './faults/trial.ts';
import type { Evidence } from './verdict/evidence.ts';
import { paidOut, repeatedModelCalls, type Verdict } from './verdict/judge.ts';
import { secondsSince } from './waiting.ts';

const BREACHES_SHOWN = 5;

export interface Report {
  seed: number;
  faults: Trial['faults'];
  recoveries: Trial['recoveries'];
  figures: Record<string, number>;
  verdict: Verdict;
}

export function figuresOf(
  { business }: Trial,
  evidence: Evidence,
  healedAt: number,
): Report['figures'] {
  const { runs, caps, budget, modelCalls, payments } = evidence;
  const ended = (status: string): number =>
    runs.filter(({ endings }) => endings.customer?.[0]?.status === status).length;
  const durations = runs
    .map(({ askedAt, endedAt }) => secondsSince(askedAt, endedAt))
    .sort((one, other) => one - other);
  const lastEnd = Math.max(healedAt, ...runs.map(({ endedAt = Date.now() }) => endedAt));
  return {
    Runs: runs.length,
    'Runs completed': ended('completed'),
    'Runs failed': ended('failed'),
    'Model calls': modelCalls.length,
    'Model calls repeated': repeatedModelCalls(evidence).length,
    'Cents on the books': budget.spentCents,
    'Cap in cents': caps.modelCents,
    Payments: payments.filter(({ isPaid }) => isPaid).length,
    'Paid out': paidOut(evidence),
    'Limit on refunds': caps.refunds,
    'Approvals decided': business.approver.decided.tool_call,
    'Lost results decided': business.approver.decided.outcome_unknown,
    ...Object.fromEntries(
      Object.entries(business.refusals).map(([status, count]) => [`Answers of ${status}`, count]),
    ),
    'Median run in seconds': durations[durations.length >> 1] ?? 0,
    'Slowest run in seconds': durations.at(-1) ?? 0,
    'Seconds from the last repair to rest': secondsSince(healedAt, lastEnd),
    'Seconds in all': secondsSince(runs[0]?.askedAt ?? lastEnd, lastEnd),
  };
}

export function textOf({ seed, faults, recoveries, figures, verdict }: Report): string {
  const row = (name: string, value: unknown): string => `${name.padEnd(55)} ${String(value)}`;
  const timesOf = (group: string): string =>
    recoveries.flatMap(({ target, seconds }) => (target === group ? seconds : [])).join(', ');
  return [
    '',
    row('Seed', seed),
    row('Faults', faults.length),
    ...Object.entries(figures).map(([name, value]) => row(name, value)),
    ...[...new Set(recoveries.map(({ target }) => target))].map((group) =>
      row(`Seconds to recover from ${group}`, timesOf(group)),
    ),
    '',
    ...Object.entries(verdict).flatMap(([promise, breaches]) => [
      row(promise, breaches.length === 0 ? 'kept' : `BROKEN (${breaches.length})`),
      ...breaches.slice(0, BREACHES_SHOWN).map((breach) => `  ${breach}`),
    ]),
  ].join('\n');
}
