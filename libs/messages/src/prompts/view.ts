import type { Range, View } from '../topics/client-settings.ts';
import type { TranscriptEntry as Entry } from '../topics/transcript.ts';
import { filesOf } from './conversation.ts';

// The prompt of an outside agent's run.

type Marked<Role = Entry['role']> = {
  entry: Entry & { role: Role };
  mark?: Record<string, unknown>;
};

export const indexesIn = (ranges: Range[]): number[] =>
  ranges.flatMap(([from, to]) => Array.from({ length: to - from }, (_, i) => from + i));

export function rangesOf(indexes: number[]): Range[] {
  const ranges: Range[] = [];
  for (const index of indexes) {
    const last = ranges.at(-1);
    if (last?.[1] === index) last[1]++;
    else ranges.push([index, index + 1]);
  }
  return ranges;
}

/** The same with or without marks, or a mark that moves on would spoil the cache that it made. */
function contentOf(pieces: Marked[], between: string) {
  const parts = pieces.flatMap(({ entry, mark }) => {
    const [file] = filesOf(entry);
    return file || entry.text
      ? [{ ...(file ? { file: file.id } : { text: entry.text }), mark }]
      : [];
  });
  const isPlain = parts.length < 2 && parts.every((part) => 'text' in part && !part.mark);
  const text = pieces.flatMap(({ entry }) => entry.text || []).join(between);
  return isPlain ? { text } : { text, parts };
}

function systemOf(pieces: Marked<'system'>[], mayAnswer?: boolean): Entry {
  const entries = pieces.map(({ entry }) => entry);
  const client = entries.find((entry) => entry.client)?.client;
  return {
    role: 'system',
    ...contentOf(pieces, '\n\n'),
    tools: entries.flatMap(({ tools }) => tools),
    outputSchema: entries.findLast((entry) => entry.outputSchema)?.outputSchema,
    client:
      client && mayAnswer && client.toolChoice !== 'none'
        ? { ...client, toolChoice: undefined }
        : client,
  };
}

function messageOf(pieces: Marked[]): Entry {
  const [{ entry, mark }] = pieces as [Marked];
  if (entry.role !== 'user') return mark ? ({ ...entry, mark } as Entry) : entry;
  if (pieces.length === 1 && !mark && !entry.files) return entry;
  const files = pieces.flatMap((piece) => filesOf(piece.entry));
  return { ...entry, ...contentOf(pieces, '\n'), files };
}

export function promptIn(transcript: Entry[], { ranges, marks = {}, mayAnswer }: View): Entry[] {
  const system: Marked<'system'>[] = [];
  const messages: Marked[][] = [];
  indexesIn(ranges).forEach((index, place) => {
    const [entry, mark] = [transcript[index] as Entry, marks[place]];
    const last = messages.at(-1);
    if (entry.role === 'system') system.push({ entry, mark });
    else if (last && 'isPart' in entry) last.push({ entry, mark });
    else messages.push([{ entry, mark }]);
  });
  return [systemOf(system, mayAnswer), ...messages.map(messageOf)];
}
