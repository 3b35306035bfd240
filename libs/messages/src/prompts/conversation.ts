import type { Attachment } from '../api/files.ts';
import type { Aside, Cut, ModelCall } from '../topics/model-calls.ts';
import type { TranscriptEntry as Entry } from '../topics/transcript.ts';

// What a model is shown of a thread's chapters and a run's own entries.

type SystemEntry = Entry & { role: 'system' };

const SUMMARY = 'Parts of this conversation are left out. This sums them up:';
const LATER = 'And later:';

export const filesOf = (entry: Entry): Attachment[] => ('files' in entry && entry.files) || [];

/** The run's input comes before its first turn. Each turn is an answer and all up to the next. */
function partsOf(entries: Entry[]): { task: Entry[]; turns: Entry[][] } {
  const task: Entry[] = [];
  const turns: Entry[][] = [];
  for (const entry of entries) {
    if (entry.role === 'assistant') turns.push([]);
    if (entry.role !== 'system') (turns.at(-1) ?? task).push(entry);
  }
  return { task, turns };
}

const unsigned = (entry: Entry): Entry =>
  entry.role === 'assistant' ? { ...entry, native: undefined } : entry;

/** Signed reasoning is bound to the system prompt of its own run, and so are a repair and a hint. */
export function asHistory(entries: Entry[], cutTurns = 0): Entry[] {
  const { task, turns } = partsOf(entries);
  return [...task, ...turns.slice(cutTurns).flat()].flatMap((entry): Entry[] => {
    const files = filesOf(entry).map((file) => ({ ...file, isOld: true }));
    const old = files.length > 0 && { files };
    if (entry.role !== 'user') return [{ ...unsigned(entry), ...old }];
    return entry.isHint ? [] : [{ role: 'user', text: entry.text, ...old }];
  });
}

function withFilesOf(entries: Entry[]): { files?: Attachment[] } {
  const files = entries.flatMap(filesOf);
  return files.length > 0 ? { files } : {};
}

/** Some chat templates want the roles to alternate. */
function alternating(entries: Entry[]): Entry[] {
  const joined: Entry[] = [];
  for (const entry of entries) {
    const last = joined.at(-1);
    if (last?.role !== 'user' || entry.role !== 'user') joined.push(entry);
    else
      joined[joined.length - 1] = {
        ...last,
        text: `${last.text}\n\n${entry.text}`,
        ...withFilesOf([last, entry]),
      };
  }
  return joined;
}

/** As JSON on one line, so that no text can pass for another entry. */
function lineOf(entry: Entry): string {
  const { role, text } = entry;
  if (role === 'system') return JSON.stringify({ role, text, tools: entry.tools });
  if (role === 'tool') return JSON.stringify({ role, ref: entry.ref, text });
  const calls = role === 'assistant' && entry.calls.length > 0 ? entry.calls : undefined;
  return JSON.stringify({ role, text, calls });
}

function asideOn(shown: Entry[], { instructions, say, schema, only }: Aside): Entry[] {
  const lines = shown.filter((entry) => !('isHint' in entry) || entry.isFound).map(lineOf);
  return [
    { role: 'system', text: instructions, tools: [], outputSchema: schema },
    {
      role: 'user',
      text: `<conversation>\n${lines.join('\n')}\n</conversation>\n\n${say}`,
      // A summary is of the words alone.
      ...(!only && withFilesOf(shown)),
    },
  ];
}

function systemOf(own: SystemEntry, kept: Entry[], context?: string, cut?: Cut): SystemEntry {
  const isOffered = kept.some((entry) => entry.role === 'tool' && entry.offers);
  const tools = cut?.offers && !isOffered ? [...own.tools, cut.offers] : own.tools;
  return { ...own, text: [own.text, context].filter(Boolean).join('\n\n'), tools };
}

export function promptOf(
  { context, cut, aside }: ModelCall,
  chapters: Entry[][],
  own: Entry[],
): Entry[] {
  const { task, turns } = partsOf(own);
  const live = turns
    .map((turn, i) => (i < (cut?.unsignedTurns ?? 0) ? turn.map(unsigned) : turn))
    .slice(cut?.turns);
  const kept: Entry[] = [
    ...(cut?.summary ? [{ role: 'user' as const, text: `${SUMMARY}\n${cut.summary}` }] : []),
    ...chapters.slice(0, aside?.only?.chapters).flat(),
    ...task,
    ...(cut?.said ? [{ role: 'user' as const, text: `${LATER} ${cut.said}` }] : []),
    ...live.slice(0, aside?.only?.turns).flat(),
  ];
  const system = systemOf(own[0] as SystemEntry, kept, context, cut);
  if (aside) return asideOn(aside.only ? kept : [system, ...kept], aside);
  return [system, ...alternating(kept)];
}
