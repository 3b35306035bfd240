import assert from 'node:assert/strict';
import { type Approval, type ClaimedCall, type Run, toNanos } from '@belay/messages';
import type { Fleet } from './fleet.ts';
import { NEEDS_APPROVAL_OVER, TENANT } from './refund-story.ts';

/** What the provider, the worker and a reader of `belay.results` saw for themselves. */
export interface Witnesses {
  results: Run[];
  effects: ClaimedCall[];
  billedNanos: ReadonlyMap<string, bigint>;
  capUsd: string;
}

const sumOf = (amounts: string[]): bigint => amounts.reduce((sum, usd) => sum + toNanos(usd), 0n);

/** Throws unless the promises were kept. For a system that has come to rest. */
export async function checkPromises(fleet: Fleet, seen: Witnesses): Promise<void> {
  const runs = new Map(seen.results.map((run) => [run.id, run]));
  for (const result of seen.results)
    assert.deepEqual(result, runs.get(result.id), 'P1: two final states');

  const { items: approvals } = await fleet.call('approvals', (all) =>
    all.list(TENANT, { limit: 1000 }),
  );
  assert.ok(
    approvals.every(({ status }) => status !== 'pending'),
    'An approval outlived its run',
  );
  for (const effect of seen.effects.filter(({ tool }) => tool === 'refund'))
    checkRefund(effect, seen.effects, approvals);
  for (const run of runs.values()) await checkRun(fleet, run, seen);

  assert.equal(
    await fleet.call('ledger', ({ ledger }) => ledger.countOpenHolds(TENANT)),
    0,
    'P4: a hold is left',
  );
  const { items } = await fleet.call('ledger', ({ spend }) =>
    spend.report(TENANT, { groupBy: 'day', limit: 10 }),
  );
  const ofRuns = sumOf([...runs.values()].map(({ usage }) => usage.costUsd));
  assert.equal(
    sumOf(items.map(({ costUsd }) => costUsd)),
    ofRuns,
    'P7: the report and the runs disagree',
  );
}

function checkRefund(effect: ClaimedCall, effects: ClaimedCall[], approvals: Approval[]): void {
  const ofRun = approvals.filter(({ runId, tool }) => runId === effect.runId && tool === 'refund');
  const retries = ofRun.filter(({ decision }) => decision?.decision === 'retry').length;
  const paid = effects.filter(({ runId, tool }) => runId === effect.runId && tool === 'refund');
  assert.ok(paid.length <= 1 + retries, 'P2: an effect twice');
  assert.ok(
    paid.every(({ idempotencyKey }) => idempotencyKey === effect.idempotencyKey),
    'P2: a new key',
  );

  if (Number(effect.arguments.amount) <= NEEDS_APPROVAL_OVER) return;
  const { decision, arguments: asked } = ofRun.find(({ kind }) => kind === 'tool_call') ?? {};
  const approved =
    decision?.decision === 'modify'
      ? decision.arguments
      : decision?.decision === 'approve' && asked;
  assert.deepEqual(effect.arguments, approved, 'P3: a call without its decision');
}

async function checkRun(fleet: Fleet, run: Run, seen: Witnesses): Promise<void> {
  const cost = toNanos(run.usage.costUsd);
  assert.ok((seen.billedNanos.get(run.id) ?? 0n) <= cost, 'P4: billed more than was recorded');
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
      seen.effects.every(({ id }) => id !== event.callId),
      'A withdrawn call ran',
    );
  }

  const { traceId, spans } = await fleet.call('traces', (traces) => traces.traceOf(TENANT, run.id));
  assert.equal(traceId, run.traceId, 'P7: another trace');
  assert.ok(
    spans.every(({ end }) => end !== null),
    'P7: a span never ended',
  );
  const traced = sumOf(spans.map(({ attributes }) => String(attributes['belay.cost_usd'] ?? 0)));
  assert.equal(traced, cost, 'P7: the trace and the run disagree');
}
