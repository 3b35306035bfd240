import type { ClientSettings, ModelApi, OfferedTool, TranscriptEntry } from '@belay/messages';

// What a provider gets of an outside agent's request. Only its own API's fields mean anything to it.

type Mark = Record<string, unknown> | undefined;

interface Target {
  api: ModelApi;
  takesCacheMarks: boolean;
}

function translated(entry: TranscriptEntry, from: ModelApi, to: Target): TranscriptEntry {
  const kept = (mark: Mark): Mark =>
    to.takesCacheMarks && mark?.cache_control ? { cache_control: mark.cache_control } : undefined;
  // Both of OpenAI's APIs know the same strict schemas.
  const toolOf = ({ extra, ...tool }: OfferedTool): OfferedTool => ({
    ...tool,
    extra: from === 'messages' || to.api === 'messages' ? undefined : { strict: extra?.strict },
  });
  if (entry.role === 'tool') return { ...entry, mark: kept(entry.mark) };
  if (entry.role === 'assistant')
    return { ...entry, mark: kept(entry.mark), extra: undefined, thoughts: undefined };
  const parts = entry.parts?.map((part) => ({ ...part, mark: kept(part.mark) }));
  if (entry.role === 'user') return { ...entry, parts, extra: undefined };
  const client = entry.client && { ...entry.client, verbatim: undefined };
  return { ...entry, parts, client, tools: entry.tools.map(toolOf) };
}

export function fittedToApi(entries: TranscriptEntry[], to: Target): TranscriptEntry[] {
  const client = clientOf(entries);
  // Both of OpenAI's APIs share one for embeddings.
  const from = !client || client.embeds ? to.api : client.api;
  return from === to.api ? entries : entries.map((entry) => translated(entry, from, to));
}

export function clientOf([first]: TranscriptEntry[]): ClientSettings | undefined {
  return first?.role === 'system' ? first.client : undefined;
}

/** For an API that takes no stop sequences. */
export function upToStop(text: string, stops: string[]): string {
  const ends = stops.map((stop) => (stop && text.includes(stop) ? text.indexOf(stop) : Infinity));
  return text.slice(0, Math.min(...ends));
}
