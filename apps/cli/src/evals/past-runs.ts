import { isJsonObject, type PastRuns, type Stub } from '@belay/messages';
import type { Belay, ToolCall } from '@belay/sdk';
import PQueue from 'p-queue';
import { Failure } from '../exit.ts';
import { gather } from '../terminal/lists.ts';
import type { Written } from './case-files.ts';
import { endOf } from './ended-run.ts';

async function idsOf(
  belay: Belay,
  agent: string,
  { ids, limit, ...filter }: PastRuns['runs'],
): Promise<string[]> {
  if (ids) return ids;
  const { items } = await gather({ limit }, async ({ after }) => {
    const page = await belay.runs({ ...filter, agent, status: 'completed', after });
    const real = page.items.filter((run) => !run.isTrial && !run.forkedFrom && !run.resumedFrom);
    return { ...page, items: real };
  });
  if (items.length > 0) return items.slice(0, limit).map(({ id }) => id);
  throw new Failure('not_found', `cases: No completed run of ${agent} matches "runs". Widen it.`);
}

function stubOf(call: ToolCall): Stub[] {
  if (call.status === 'open' || !isJsonObject(call.arguments)) return [];
  const answer = 'error' in call ? { error: call.error.message } : { result: call.result ?? null };
  return [{ tool: call.tool, arguments: call.arguments, ...answer }];
}

async function caseOf(belay: Belay, id: string): Promise<Written> {
  const { run, request } = await belay.exportRun(id);
  if (!run.endedAt)
    throw new Failure('conflict', `cases: The run ${id} has not ended. Leave it out.`);
  const { toolCalls, proposed } = await endOf(belay, id);
  // A person may have changed the arguments, and a model will propose the first ones again.
  const asProposed = toolCalls.map((call) => ({
    ...call,
    arguments: proposed.get(call.callId) ?? call.arguments,
  }));
  const fields = {
    name: id,
    ...request,
    user: run.user ?? undefined,
    labels: run.labels,
    ...(run.error ? { error: run.error.code } : { expected: run.output }),
    calls: toolCalls.map(({ tool }) => tool),
    stubs: (asProposed as ToolCall[]).flatMap(stubOf),
  };
  return { place: `The run ${id}`, fields };
}

/** Each run's output and calls are what is expected, and its tools' results are the stubs. */
export async function casesOfRuns(
  belay: Belay,
  agent: string,
  { runs }: PastRuns,
): Promise<Written[]> {
  const ids = await idsOf(belay, agent, runs);
  return new PQueue({ concurrency: 8 }).addAll(ids.map((id) => () => caseOf(belay, id)));
}
