import { commandTo } from '@belay/bus';
import type { RowMachine } from '@belay/durable';
import type { ClaimedCall } from './state.ts';

export const LEASE_MS = 10_000;
/** For the owner to find the store again. */
const GRACE_MS = 8000;
/** A sweeper that can reach the store is not this late. */
const LATE_MS = 1000;

/** What one router last said of one tenant's calls. */
export interface Heartbeat {
  status: 'alive' | 'idle' | 'lost';
  /** When it listed them. */
  at: number;
  open: string[];
  /** Its lease ran out while the store was away, and it has until then to renew that. */
  graceUntil?: number;
}

export type Beat = { type: 'beat' } & Heartbeat;

const lapsesAt = ({ at, graceUntil }: Heartbeat): number => graceUntil ?? at + LEASE_MS;

/** A lease on all the calls of a router, whose id is the row's. `startedAt` is of this process. */
export const heartbeatMachine = (startedAt: number): RowMachine<Heartbeat, Beat> => ({
  name: 'router_heartbeats',
  format: 1,
  decide(last, input, { now }) {
    if (input.type === 'beat') return [{ status: input.status, at: input.at, open: input.open }];
    if (last?.status !== 'alive' || now < lapsesAt(last)) return [];
    return followsOutage(last, now, startedAt)
      ? [{ ...last, graceUntil: now + GRACE_MS }]
      : [{ ...last, status: 'lost' }];
  },
  owed: ({ status, at: since, open }, { tenant, id }) =>
    status === 'lost'
      ? [
          {
            ...commandTo('models', { tenant }, { type: 'router.lost', id, runId: id, open, since }),
            id: `lost/${since}`,
          },
        ]
      : [],
  dueAt: (last) => (last.status === 'alive' ? lapsesAt(last) : null),
});

/**
 * What kept this process from ticking in time has probably kept the owner from renewing. A process that
 * started after the last renewal is late for its own reason, and has probably replaced the owner.
 */
function followsOutage(last: Heartbeat, now: number, startedAt: number): boolean {
  // A sweeper that is always a little late must not renew the grace for ever.
  const lateMs = last.graceUntil === undefined ? LATE_MS : GRACE_MS;
  return startedAt <= last.at && now - lapsesAt(last) > lateMs;
}

/** Whether a call's owner may still send its answer. */
export function mayBeOpen({ id, claimedAt }: ClaimedCall, last: Heartbeat | undefined): boolean {
  return last?.status === 'alive' && (last.at <= claimedAt || last.open.includes(id));
}
