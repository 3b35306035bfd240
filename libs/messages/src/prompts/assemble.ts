import type { z } from 'zod';
import type { ModelCall } from '../topics/model-calls.ts';
import {
  Chapter,
  ownerOfThread,
  type TranscriptEntry,
  TranscriptSegment,
} from '../topics/transcript.ts';
import { asHistory, promptOf } from './conversation.ts';
import { promptIn } from './view.ts';

/** Gives a sealed segment or a chapter, and throws if it is missing. */
export type ReadSealed = <Sealed extends object>(
  schema: z.ZodType<Sealed>,
  ref: { owner: string; hash: string },
) => Promise<Sealed>;

export async function entriesOf(
  read: ReadSealed,
  owner: string,
  recent: TranscriptSegment,
): Promise<TranscriptEntry[]> {
  const newestFirst = [recent.entries];
  for (let hash = recent.previous; hash !== null;) {
    const segment = await read(TranscriptSegment, { owner, hash });
    newestFirst.push(segment.entries);
    hash = segment.previous;
  }
  return newestFirst.reverse().flat();
}

/** A call's prompt, without its files' bytes. The router sends it, and the orchestrator shows it again. */
export async function assemblePrompt(
  read: ReadSealed,
  runId: string,
  call: ModelCall,
): Promise<TranscriptEntry[]> {
  const own = await entriesOf(read, runId, call.transcript);
  if (call.view) return promptIn(own, call.view);
  const { threadId = '', hash: latest = null, chapters = Infinity } = call.history ?? {};
  const newestFirst: TranscriptEntry[][] = [];
  for (let hash = latest; hash !== null && newestFirst.length < chapters;) {
    const chapter = await read(Chapter, { owner: ownerOfThread(threadId), hash });
    const entries = await entriesOf(read, chapter.runId, chapter.transcript);
    newestFirst.push(asHistory(entries, chapter.cutTurns));
    hash = chapter.previous;
  }
  return promptOf(call, newestFirst.reverse(), own);
}
