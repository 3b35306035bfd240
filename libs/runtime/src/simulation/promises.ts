import assert from 'node:assert/strict';
import {
  type Approval,
  type BudgetEvent,
  type ClaimedCall,
  type Run,
  toNanos,
} from '@belay/messages';
import type { Fleet } from './fleet.ts';
import { ADMIN, NEEDS_APPROVAL_OVER, TENANT } from './refund-story.ts';

/** What the provider, the worker and a reader of the public topics saw for themselves. */
export interface Witnesses {
  results: Run[];
  thresholds: BudgetEvent[];
  effects: ClaimedCall[];
  /** The leases of the effects whose results were accepted. */
  succeeded: ReadonlySet<string>;
  billedNanos: ReadonlyMap<string, bigint>;
  capUsd: string;
}

export const originOf = (run: Run): string => run.resumedFrom ?? run.id;

export const sumOf = (amounts: string[]): bigint =>
  amounts.reduce((sum, usd) => sum + toNanos(usd), 0n);

/** Throws unless the promises were kept. For a system that has come to rest. */
export async function checkPromises(fleet: Fleet, seen: Witnesses): Promise<void> {
  const runs = new Map(seen.results.map((run) => [run.id, run]));
  for (const result of seen.results)
    assert.deepEqual(result, runs.get(result.id), 'P1: two final states');

  const { items: approvals } = await fleet.call('approvals', (all) =>
    all.list(ADMIN, { limit: 1000 }),
  );
  assert.ok(
    approvals.every(({ status }) => status !== 'pending'),
    'An approval outlived its run',
  );
  for (const id of new Set([...runs.values()].map(originOf))) {
    const line = [...runs.values()].filter((run) => originOf(run) === id);
    const isOfLine = ({ runId, tool }: Approval | ClaimedCall): boolean =>
      tool === 'refund' && line.some((run) => run.id === runId);
    checkRefunds(seen.effects.filter(isOfLine), approvals.filter(isOfLine));
    const recorded = sumOf(line.map(({ usage }) => usage.costUsd));
    assert.ok((seen.billedNanos.get(id) ?? 0n) <= recorded, 'P4: billed more than was recorded');
  }
  for (const run of runs.values()) await checkRun(fleet, run, seen);
}

/** Of one run and its resumption. */
function checkRefunds(paid: ClaimedCall[], approvals: Approval[]): void {
  const retries = approvals.filter(({ decision }) => decision?.decision === 'retry').length;
  assert.ok(paid.length <= 1 + retries, 'P2: an effect twice');
  assert.ok(new Set(paid.map(({ idempotencyKey }) => idempotencyKey)).size <= 1, 'P2: a new key');

  const approved = approvals.flatMap(({ decision, arguments: asked }) => {
    if (decision?.decision === 'modify') return decision.arguments.amount;
    return decision?.decision === 'approve' ? asked.amount : [];
  });
  for (const { amount } of paid.map((effect) => effect.arguments)) {
    const isAllowed = Number(amount) <= NEEDS_APPROVAL_OVER || approved.includes(amount);
    assert.ok(isAllowed, 'P3: a call without its decision');
  }
}

async function checkRun(fleet: Fleet, run: Run, seen: Witnesses): Promise<void> {
  const cost = toNanos(run.usage.costUsd);
  assert.ok(cost <= toNanos(seen.capUsd), 'P4: over the cap');
  if (run.status === 'completed')
    assert.deepEqual(run.output, { refunded: true }, 'P5: a broken contract');

  const key = { tenant: TENANT, id: run.id };
  const journal = await fleet.call('orchestrator', ({ runs }) =>
    runs.journal.history(key, 0, 10_000),
  );
  for (const event of journal.flatMap(({ events }) => events)) {
    if (event.type !== 'tool.finished' || event.error?.code !== 'withdrawn') continue;
    assert.ok(
      seen.effects.every((effect) => effect.runId !== run.id || effect.tool !== event.tool),
      'A withdrawn call ran',
    );
  }

  const { traceId, spans } = await fleet.call('traces', ({ traces }) =>
    traces.traceOf(ADMIN, run.id),
  );
  assert.equal(traceId, run.traceId, 'P7: another trace');
  assert.ok(
    spans.every(({ end }) => end !== null),
    'P7: a span never ended',
  );
  const traced = sumOf(spans.map(({ attributes }) => String(attributes['belay.cost_usd'] ?? 0)));
  assert.equal(traced, cost, 'P7: the trace and the run disagree');
}
