import { positionAt, RowStorage } from '@belay/durable';
import type { Key, Store } from '@belay/store';
import type { RunState } from '../machine/state.ts';

const MAX_FOUND = 1000;

interface Waiting {
  runId: string;
  fingerprint: string;
  createdAt: number;
}

interface Step {
  base: { state: RunState | undefined };
  state: RunState;
}

function waitingIn(run: RunState | undefined): (Waiting & Key) | undefined {
  const request = run?.client?.request;
  if (!run || request?.collectMs === undefined) return undefined;
  const { tenant, id: runId, createdAt } = run;
  const { fingerprint } = request;
  return { tenant, id: `${runId}/${fingerprint}`, runId, fingerprint, createdAt };
}

/** Finds the runs in which an outside agent's request has waited for a person, for when it is sent again. */
export class WaitingRequests {
  private readonly rows: RowStorage<Waiting, 'request'>;

  constructor(store: Store) {
    this.rows = new RowStorage<Waiting, 'request'>(
      store,
      { name: 'waiting_requests', format: 1 },
      {
        indexes: ['request'],
        listing: ({ runId, fingerprint, createdAt }) => ({
          position: positionAt(createdAt, runId),
          keys: { request: fingerprint },
        }),
      },
    );
  }

  /** A row is written before its run's entry and removed after it, so there may be too many, and never too few. */
  async around<Landed>(steps: Step[], commit: () => Promise<Landed[]>): Promise<Landed[]> {
    const changes = steps.map(({ base, state }) => [waitingIn(base.state), waitingIn(state)]);
    const begun = changes.flatMap(([before, after]) => (after?.id !== before?.id && after) || []);
    if (begun.length > 0)
      await this.rows.put(
        begun.map(({ tenant, id, ...state }) => ({ key: { tenant, id }, version: 1, state })),
      );
    const landed = await commit();
    const over = changes.flatMap(
      ([before, after], i) => (landed[i] && after?.id !== before?.id && before) || [],
    );
    if (over.length > 0) this.rows.remove(over).catch(() => undefined);
    return landed;
  }

  /** Oldest first. */
  async runsOf(tenant: string, fingerprint: string): Promise<string[]> {
    const query = { tenant, index: 'request' as const, anyOf: [fingerprint], limit: MAX_FOUND };
    return (await this.rows.findReadable(query)).map(({ state }) => state.runId);
  }
}
