import MiniSearch from 'minisearch';
import { termsOf } from './words.ts';

/** A query scores no more entries than this. Its commonest terms, which say least, are left out. */
const MAX_POSTINGS = 6000;
const MIN_TERMS = 3;

export interface Hit {
  key: string;
  score: number;
}

/** BM25. */
export class Keywords {
  private readonly index = new MiniSearch<{ id: string; text: string }>({
    fields: ['text'],
    tokenize: (text) => text.split(' '),
    processTerm: (term) => term,
  });
  private readonly entriesWith = new Map<string, number>();

  add(key: string, text: string): void {
    this.index.add({ id: key, text: this.counted(text, 1) });
  }

  remove(key: string, text: string): void {
    this.index.remove({ id: key, text: this.counted(text, -1) });
  }

  /** `share` is of the query's terms, of which the rarest are taken. */
  search(query: string, limit: number, share = 1): Hit[] {
    const countOf = (term: string): number => this.entriesWith.get(term) ?? 0;
    const rarestFirst = [...new Set(termsOf(query))]
      .filter(countOf)
      .sort((a, b) => countOf(a) - countOf(b));
    let postings = 0;
    const terms = rarestFirst
      .slice(0, Math.max(MIN_TERMS, Math.ceil(share * rarestFirst.length)))
      .filter((term, i) => (postings += countOf(term)) <= MAX_POSTINGS || i === 0);
    return this.index
      .search(terms.join(' '))
      .slice(0, limit)
      .map(({ id, score }) => ({ key: id as string, score }));
  }

  private counted(text: string, change: number): string {
    const terms = termsOf(text);
    for (const term of new Set(terms)) {
      const count = (this.entriesWith.get(term) ?? 0) + change;
      if (count > 0) this.entriesWith.set(term, count);
      else this.entriesWith.delete(term);
    }
    return terms.join(' ');
  }
}
