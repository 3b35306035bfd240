import type { ActiveRun } from '../core/machine/state.ts';
import type { Runs } from '../core/runs/runs.ts';
import type { ThreadRow } from '../core/threads/thread-machine.ts';

/** Nobody waits for more of a long line than its start. */
const MAX_LOOKED_AT = 50;

/** Those in line in their order, and then those that have stepped aside. */
export async function openRunsOf(runs: Runs, thread: ThreadRow | undefined): Promise<ActiveRun[]> {
  if (!thread) return [];
  const { tenant, line, aside = [] } = thread;
  const ids = new Set([...line.slice(0, MAX_LOOKED_AT), ...aside].map(({ runId }) => runId));
  const found = await Promise.all([...ids].map((id) => runs.host.read({ tenant, id })));
  return found.filter((run): run is ActiveRun => run !== undefined && !run.ending);
}
