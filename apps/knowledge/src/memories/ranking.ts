import type { Loaded, Match } from '../corpora/corpus-index.ts';

const WEIGHTS = { relevance: 0.6, importance: 0.25, recency: 0.15 };
const HALF_LIFE_MS = 30 * 24 * 3_600_000;
/** Below this cosine, a memory is about something else. */
const LEAST_COSINE = 0.2;

/** Each way of matching counts relative to its own best, since their scales differ. */
export function relevanceOf(byKeywords: Match[], byMeaning: Match[]): Map<Loaded, number> {
  const lists = [byKeywords, byMeaning.filter(({ score }) => score >= LEAST_COSINE)].filter(
    ({ length }) => length > 0,
  );
  const relevance = new Map<Loaded, number>();
  for (const list of lists) {
    const best = Math.max(...list.map(({ score }) => score));
    for (const { of, score } of list)
      relevance.set(of, (relevance.get(of) ?? 0) + score / best / lists.length);
  }
  return relevance;
}

export function ranked(
  memories: Iterable<Loaded>,
  relevance: Map<Loaded, number>,
  now: number,
): Loaded[] {
  const scoreOf = (memory: Loaded): number =>
    WEIGHTS.relevance * (relevance.get(memory) ?? 0) +
    WEIGHTS.importance * (memory.content.importance ?? 0) +
    WEIGHTS.recency * 0.5 ** (Math.max(0, now - memory.at) / HALF_LIFE_MS);
  return Array.from(memories, (memory) => ({ memory, score: scoreOf(memory) }))
    .sort((a, b) => b.score - a.score || b.memory.serial - a.memory.serial)
    .map(({ memory }) => memory);
}
