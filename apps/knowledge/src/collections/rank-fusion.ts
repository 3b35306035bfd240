import type { Passage } from '@belay/messages';
import type { Chunk } from '../corpora/catalog.ts';
import type { Match } from '../corpora/corpus-index.ts';

/** Of reciprocal rank fusion, which needs no common scale for its lists. */
const RANK_OFFSET = 60;

export type CollectionMatch = Match & { collection: string };

/** The best passages of several lists, by their ranks alone. */
export function fuse(lists: CollectionMatch[][], limit: number): Passage[] {
  const fused = new Map<string, { passage: Passage; score: number }>();
  for (const matches of lists) {
    matches.sort((a, b) => b.score - a.score);
    for (const [rank, { collection, of, chunk }] of matches.entries()) {
      const key = `${collection} ${of.serial} ${chunk}`;
      const passage = {
        collection,
        document: of.id,
        chunk,
        ...(of.content.chunks[chunk] as Chunk),
      };
      fused.set(key, { passage, score: (fused.get(key)?.score ?? 0) + 1 / (RANK_OFFSET + rank) });
    }
  }
  const best = [...fused.values()].sort((a, b) => b.score - a.score).slice(0, limit);
  return best.map(({ passage }) => passage);
}
