import { BelayError, READ_RESULT, type RunExport, upgraded } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import type { RunEvent, RunStarted } from '../../core/machine/events.ts';
import { RUNS_FORMAT } from '../../core/machine/run-machine.ts';
import type { RunState } from '../../core/machine/state.ts';
import type { GateContext } from '../../core/runs/gate.ts';
import { viewOf } from '../../core/runs/run-view.ts';
import type { Runs } from '../../core/runs/runs.ts';
import { OF_AN_OUTSIDE_AGENT } from '../outside-runs.ts';

export interface Timed<Event = RunEvent> {
  seq: number;
  at: number;
  event: Event;
}

/** A run may read on in a large result of the run that it resumes, or of its thread. */
async function earlierResultsOf(
  events: RunEvent[],
  gateContext: GateContext,
): Promise<RunExport['earlierResults']> {
  if (!events.some((event) => 'tool' in event && event.tool === READ_RESULT)) return [];
  const sources = events.flatMap((event) => {
    if (event.type === 'run.started') return Object.values(event.inherited?.excerpts ?? {});
    return event.type === 'thread.entered' ? Object.values(event.memory.excerpts) : [];
  });
  const found = sources.map(async (source) => {
    const earlier = await gateContext.resultAt(source);
    if (!earlier) return [];
    return [
      { ...source, outcome: earlier.error ? { error: earlier.error } : { result: earlier.result } },
    ];
  });
  return (await Promise.all(found)).flat();
}

export async function exportRun(runs: Runs, run: RunState): Promise<RunExport> {
  if (run.client) throw new BelayError('conflict', OF_AN_OUTSIDE_AGENT);
  const entries = (await runs.journal.selfContained(run)).filter(({ events }) => events.length > 0);
  const first = entries[0]?.events[0];
  if (first?.type !== 'run.started')
    throw new BelayError('conflict', `The run "${run.id}" never started, so it recorded nothing.`);
  const gateContext = await runs.gateContextOf(run.tenant);
  return {
    v: 1,
    tenant: run.tenant,
    run: viewOf(run),
    request: { input: first.input, context: first.context, variables: first.definition.variables },
    tenantRules: gateContext.tenantRules.filter(({ tool }) =>
      first.definition.tools.some(({ name }) => matchesGlob(tool, name)),
    ),
    earlierResults: await earlierResultsOf(
      entries.flatMap(({ events }) => events),
      gateContext,
    ),
    journal: entries.map(({ at, events }) => ({
      v: RUNS_FORMAT.format,
      at,
      events: events.map((event) => ({ ...event })),
    })),
  };
}

/** `opening` are the events of the run's first decision. */
export function readExport({ journal }: RunExport): {
  first: RunStarted;
  opening: RunEvent[];
  recorded: Timed[];
} {
  const entries = journal.map((entry) =>
    upgraded<{ at: number; events: RunEvent[] }>(RUNS_FORMAT, entry),
  );
  const [first, ...opening] = entries[0]?.events ?? [];
  if (first?.type !== 'run.started')
    throw new BelayError('validation_failed', 'journal: It has no start. Export the run again.');
  const recorded = entries
    .flatMap(({ at, events }) => events.map((event) => ({ at, event })))
    .map((timed, i) => ({ ...timed, seq: i + 1 }));
  return { first, opening, recorded };
}
