import type { Draft } from '../holds/draft.ts';
import type { Books } from '../holds/state.ts';
import { scrubbed } from './scrub.ts';

export type Restatement =
  | { type: 'secret.set'; secret: string }
  | { type: 'users.erase'; aliases: string[] }
  | { type: 'shelf.rekeyed' };

function changed(books: Books, input: Restatement): Books {
  const { secret, shelvings } = books;
  if (input.type === 'shelf.rekeyed') return { ...books, hasPlainShelf: undefined };
  if (input.type === 'users.erase') return secret ? scrubbed(books, secret, input.aliases) : books;
  if (secret) return books;
  const hasPlainShelf = shelvings > 0 || undefined;
  return scrubbed({ ...books, secret: input.secret, hasPlainShelf }, input.secret);
}

/** It records the books whole, so that they replay alike however far the entries before have been scrubbed. */
export function restate(draft: Draft, input: Restatement): void {
  const text = JSON.stringify(changed(draft.books, input));
  if (text !== JSON.stringify(draft.books))
    draft.record({ type: 'books.restated', books: JSON.parse(text) });
}
