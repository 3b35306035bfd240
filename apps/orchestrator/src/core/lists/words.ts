import type { ListedRun, RunSummary } from '@belay/messages';

// How a search and a run are cut into words, and when the two match.

const SHORTEST_END = 6;
const LONGEST_WORD = 100;

/** A-900 and ana@example.com are one word each. So is a symbol, such as € or an emoji. */
const WORD = /[\p{L}\p{N}\p{M}]+(?:[-_.@+][\p{L}\p{N}\p{M}]+)*|[\p{Sc}\p{So}]/gu;
const THOUSANDS = /(?<=\d)[,.'’](?=\d{3}\b)/g;

/** In capitals, which the rest of a stored row hardly has, so that the store's own filter passes few others. 4,000 is 4000. */
export function wordsIn(text: string): string[] {
  const found = text.normalize('NFKC').toUpperCase().replace(THOUSANDS, '').match(WORD) ?? [];
  const cut = found.map((word) =>
    word.length > LONGEST_WORD ? word.slice(0, LONGEST_WORD).toWellFormed() : word,
  );
  return [...new Set(cut)];
}

export const asWhole = (word: string): string => ` ${word} `;

/** Each has a space on either side. Those of the id come first, and end at the bar. */
export function wordsOfRun(run: RunSummary, preview = '', text = ''): string {
  const { id, agent, user, threadId, labels } = run;
  const rest = [agent, user, threadId, ...Object.values(labels), preview, text].join(' ');
  return asWhole([...wordsIn(id), '|', ...wordsIn(rest)].join(' '));
}

export function matchOf(sought: string[], words: string): ListedRun['match'] {
  if (sought.every((word) => words.includes(asWhole(word)))) return 'exact';
  const [id = '', rest = ''] = words.split('|');
  // An id would hold a short word by chance. Those of runs that began together differ only towards the end.
  const namesId = (word: string): boolean =>
    id.includes(` ${word}`) || (word.length >= SHORTEST_END && id.includes(`${word} `));
  return sought.every((word) => rest.includes(word) || namesId(word)) ? 'partial' : undefined;
}
