import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { text } from 'node:stream/consumers';
import { verifyExport } from '@belay/audit';
import { type AuditRecord, type ClaimedCall, Run } from '@belay/messages';
import type { Actors } from './actors.ts';
import type { Fleet } from './fleet.ts';
import { ADMIN, type SeenCall, TENANT } from './refund-story.ts';

export function checkPauses({ pauses, handOuts }: Actors, modelCalls: SeenCall[]): void {
  for (const { tool, from, to } of pauses) {
    const isInside = (one: (typeof handOuts)[number]): boolean =>
      (tool ?? one.tool) === one.tool && one.at > from && one.at < to;
    assert.ok(!handOuts.some(isInside), 'A tool call was handed out in a pause');
    assert.ok(
      tool || modelCalls.every(({ at }) => at <= from || at >= to),
      'A model was called in a pause',
    );
  }
}

/** A run all of whose listings were lost is missing from the list, but none is listed wrongly. */
export async function checkList(fleet: Fleet, runs: Run[], hasLoss: boolean): Promise<void> {
  const search = { statuses: Run.shape.status.options, limit: 1000 };
  const { items } = await fleet.call('orchestrator', ({ index }) => index.search(ADMIN, search));
  const statusesOf = (some: { id: string; status: string }[]): object =>
    Object.fromEntries(some.map(({ id, status }) => [id, status]));
  const expected = runs.filter((run) => !hasLoss || items.some(({ id }) => id === run.id));
  assert.deepEqual(statusesOf(items), statusesOf(expected), 'The list of runs is wrong');
}

/** The audit chain and the webhook each agree with what happened. */
export async function checkRecords(
  fleet: Fleet,
  runs: Run[],
  effects: ClaimedCall[],
  notified: string[],
): Promise<void> {
  const lines = (await fleet.call('traces', ({ audit }) => text(audit.from(TENANT, 0))))
    .trim()
    .split('\n');
  await verifyExport(lines);
  const records = lines.flatMap((line) => {
    const { content } = JSON.parse(line) as { content?: string };
    return content ? [JSON.parse(content) as AuditRecord] : [];
  });
  assert.equal(new Set(records.map(({ id }) => id)).size, records.length, 'Audited twice');
  for (const { runId, idempotencyKey, tool, arguments: args } of effects) {
    // A retry's idempotent call has a record of its own and the first try's key, which may be an earlier run's.
    const alike = records.filter(
      ({ type, data }) =>
        type === 'tool.finished' && data.tool === tool && isDeepStrictEqual(data.arguments, args),
    );
    const own = alike.filter((one) => one.runId === runId);
    const first = alike.filter(({ data }) => data.callId === idempotencyKey);
    const isRetry = first.length > 0 && first.every((one) => one.runId !== runId);
    const callId = (isRetry && own[0]?.data.callId) || idempotencyKey;
    const ofCall = records.filter(({ data }) => data.callId === callId);
    const actions = ofCall.filter(
      (record) => record.type === 'tool.finished' && record.runId === runId,
    );
    assert.deepEqual(
      actions.map(({ data }) => data.arguments),
      [args],
      'An effect is not audited',
    );
    assert.ok(
      ofCall.some(({ type }) => type === 'policy.decided'),
      'A ruling is not audited',
    );
  }

  for (const { id } of runs)
    assert.ok(
      notified.some((body) => body.includes(`Run ${id},`)),
      'An end was not told',
    );
}
