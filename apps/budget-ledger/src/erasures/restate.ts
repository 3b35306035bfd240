import type { PendingDecision } from '../holds/pending-decision.ts';
import type { Books } from '../holds/state.ts';
import { scrubbed } from './scrub.ts';

export type Restatement =
  | { type: 'secret.set'; secret: string }
  | { type: 'users.erase'; aliases: string[] }
  | { type: 'counters.rekeyed' };

function changed(books: Books, input: Restatement): Books {
  const { secret, shelvings } = books;
  if (input.type === 'counters.rekeyed') return { ...books, hasPlainShelf: undefined };
  if (input.type === 'users.erase') return secret ? scrubbed(books, secret, input.aliases) : books;
  if (secret) return books;
  const hasPlainShelf = shelvings > 0 || undefined;
  return scrubbed({ ...books, secret: input.secret, hasPlainShelf }, input.secret);
}

/** It records the books whole, so that they replay alike however far the entries before have been scrubbed. */
export function restate(pending: PendingDecision, input: Restatement): void {
  const text = JSON.stringify(changed(pending.books, input));
  if (text !== JSON.stringify(pending.books))
    pending.record({ type: 'books.restated', books: JSON.parse(text) });
}
