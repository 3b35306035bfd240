import type { OpenCall } from '../calls/state.ts';
import type { ToolCalls } from '../calls/tool-calls.ts';
import { type Interest, type Lane, laneOf, patienceFor } from './interest.ts';

/** The oldest that a worker may have now. If others' calls of its tools are in the way, it reads by lane. */
export async function findCalls(
  calls: ToolCalls,
  tenant: string,
  interest: Interest,
  limit: number,
  now: number,
): Promise<OpenCall[]> {
  const isDue = ({ job, declined, phase }: OpenCall): boolean =>
    phase.at === 'queued' &&
    patienceFor(interest, laneOf(job, declined)) <= Math.max(0, now - phase.since);
  const oldest = await calls.queued({ tenant, index: 'queue', anyOf: interest.tools, limit });
  if (oldest.length < limit || oldest.some(isDue)) return oldest.filter(isDue);

  const lanes = (await calls.rows.count('lane', tenant)).map(({ value }) => ({
    value,
    patience: patienceFor(interest, JSON.parse(value) as Lane),
  }));
  for (const patience of new Set(lanes.map((lane) => lane.patience).sort((a, b) => a - b))) {
    if (patience === Infinity) break;
    const anyOf = lanes.flatMap((lane) => (lane.patience === patience ? lane.value : []));
    const due = (await calls.queued({ tenant, index: 'lane', anyOf, limit })).filter(isDue);
    if (due.length > 0) return due;
  }
  return [];
}
