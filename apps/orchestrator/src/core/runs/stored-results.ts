import type { Recorded } from '@belay/durable';
import type { StoredResult, ToolFinished } from '@belay/messages';
import type { Blobs, Key } from '@belay/store';
import type { CallFinished, RunEvent } from '../machine/events.ts';
import { type ActiveRun, callsOf, isFromModel } from '../machine/state.ts';

// A large result lies once in a blob of its run. Whoever needs only an excerpt never parses it.

type Succeeded = ToolFinished['outcome'] & { kind: 'succeeded' };

/** It is missing only if its run is being erased. */
async function jsonOf(blobs: Blobs, { tenant, id }: Key, { hash }: StoredResult): Promise<string> {
  const [json = 'null'] = await blobs.get([{ tenant, owner: id, hash }]);
  return json;
}

/** With the result as text if the run shows only a plain excerpt of it, and otherwise with the value. */
export async function loadedFor(
  blobs: Blobs,
  run: ActiveRun,
  commandId: string,
  { stored, ...outcome }: Succeeded,
): Promise<Succeeded> {
  const json = await jsonOf(blobs, run, stored as StoredResult);
  const call = callsOf(run).find((one) => one.phase === 'tool' && one.commandId === commandId);
  const { pii, toolResults } = run.definition;
  if (call && isFromModel(call) && !pii) {
    const text = json.startsWith('"') ? (JSON.parse(json) as string) : json;
    if (text.length > toolResults.maxCharacters) return { ...outcome, stored, result: text };
  }
  return { ...outcome, result: JSON.parse(json) };
}

const storedIn = ({ events }: Recorded<RunEvent>): CallFinished[] =>
  events.filter((event): event is CallFinished => event.type === 'tool.finished' && !!event.stored);

export const storedSizeOf = (entry: Recorded<RunEvent>): number =>
  storedIn(entry).reduce((sum, { stored }) => sum + (stored?.size ?? 0), 0);

/** Gives each event its result back. */
export async function withResults(
  blobs: Blobs,
  run: Key,
  entries: Recorded<RunEvent>[],
): Promise<Recorded<RunEvent>[]> {
  for (const event of entries.flatMap(storedIn)) {
    const result: unknown = JSON.parse(await jsonOf(blobs, run, event.stored as StoredResult));
    delete event.stored;
    Object.assign(event, { result });
  }
  return entries;
}
