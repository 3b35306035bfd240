import { MAX_MEMORY_CHARACTERS } from '@belay/messages';
import { termsOf, wordsOf } from '../search/words.ts';

// No measure tells a son from a daughter, so merging drops a text only if the other holds all of it.

const LEAST_SHARED = 0.75;
const MAX_WORDINGS = 3;
const FILLERS = new Set(['a', 'an', 'the', 'also', 'really']);
const NEGATIONS = new Set(['no', 'not', 'never', 'none', 'nor', 'cannot', 'without', 't']);

/** A twin lacks few of a text's terms, so this share of them finds it. The commonest would only cost time. */
export const SHARE_TO_SEARCH = 2 * (1 - LEAST_SHARED);

/** What texts are compared by. */
interface Wording {
  text: string;
  signs: string;
  spelling: string;
  /** Texts that differ in these are close by any measure, and are two facts. */
  facts: string;
}

function wordingOf(text: string): Wording {
  const words = wordsOf(text);
  const signs = text.match(/[\p{S}#%]|-(?=\d)/gu)?.join('') ?? '';
  const spelling = words.map((word) => (FILLERS.has(word) ? '' : `${word} `)).join('');
  const facts = words.flatMap((word) =>
    NEGATIONS.has(word) ? 'not' : /\d/.test(word) ? word : [],
  );
  return { text, signs, spelling, facts: signs + facts.join() };
}

/** Whether `whole` says `part`, and at most goes on after it. */
const holds = (whole: Wording, part: Wording): boolean =>
  whole.signs === part.signs && whole.spelling.startsWith(part.spelling);

function sharesWords(older: string, fresh: Set<string>): boolean {
  const old = new Set(termsOf(older));
  const shared = [...old].filter((term) => fresh.has(term)).length;
  return shared > 0 && shared >= LEAST_SHARED * Math.max(old.size, fresh.size);
}

/** Gives the text of both, if they are one memory. It has a line for each wording. `isClose` is an embedder's view. */
export function mergerOf(newer: string): (older: string, isClose: boolean) => string | undefined {
  const [fresh, terms] = [wordingOf(newer), new Set(termsOf(newer))];
  return (older, isClose) => {
    const lines = (newer.includes('\n') ? [older] : older.split('\n')).map(wordingOf);
    const same = lines.find((line) => holds(line, fresh) && holds(fresh, line));
    if (same) return lines.map((line) => (line === same ? newer : line.text)).join('\n');
    const isTwin = lines.some(
      (line) => line.facts === fresh.facts && (isClose || sharesWords(line.text, terms)),
    );
    const kept = [...lines.filter((line) => !holds(fresh, line)), fresh];
    const text = kept.map((line) => line.text).join('\n');
    return isTwin && kept.length <= MAX_WORDINGS && text.length <= MAX_MEMORY_CHARACTERS
      ? text
      : undefined;
  };
}
