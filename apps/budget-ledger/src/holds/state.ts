import type { Actor, BudgetEvent, BudgetTerms, Charge, Grant } from '@belay/messages';
import { Map as PersistentMap, OrderedSet } from 'immutable';

/** One amount under a cap: a budget's dollars or tokens, or what a tool has given away. */
export interface Counter {
  spent: string;
  held: string;
  /** How many shares refer to it. */
  holders: number;
  /** Counts its periods, so that a hold from an earlier one changes nothing. */
  round: number;
  /** A moment in the period that it counts. */
  usedAt: number;
  changes: number;
}

/** Which of a budget's counters something is. */
export interface BudgetPart {
  name: string;
  unit: 'usd' | 'tokens';
  user?: string;
}

/** A counter of what a run and all below it have spent. */
export interface TeamPart {
  runId: string;
  unit: BudgetPart['unit'];
}

/** A hold's part of one counter. */
export interface Share {
  counter: string;
  amount: string;
  round: number;
  budget?: BudgetPart;
  team?: TeamPart;
}

/** Whose spend it is, and when it counts. */
interface Account {
  runId: string;
  agent: string;
  user: string | null;
  labels: Record<string, string>;
  grantedAt: number;
}

export interface RequestOrigin {
  runId: string;
  traceparent?: string;
  askedAt: number;
}

export type Hold = RequestOrigin & { grantedAt: number; shares: Share[] } & (
    | { kind: 'model'; grant: Grant; account: Account }
    /** While it `isKept`, its shares count as spent. An earlier run spent those that are inherited. */
    | { kind: 'tool'; grant: { number: number }; isKept: boolean; isInherited: boolean }
  );

/** A request that only other holds keep from one counter. Its prompt stays with its run. */
export interface Ticket extends RequestOrigin {
  counter: string;
  amount: string;
  max: string;
}

/** A ticket whose run is called back. Its room is kept for it, unless it will be denied. */
interface Callback extends RequestOrigin {
  number: number;
  share: Share | null;
}

export type SavedBudget = BudgetTerms & { number: number };

/** A tenant's ledger. Closed holds are forgotten and idle counters moved out, so it stays small. */
export interface Books {
  /** The last number given to a grant, a callback or a budget. */
  numbered: number;
  /** How often idle counters have moved out. Stored names say shelf for their rows, and to change one takes a migration. */
  shelvings: number;
  /** The key of its hashes, from before its first hold. */
  secret?: string;
  /** Whether idle counters from before the secret may lie under their plain ids. */
  hasPlainShelf?: boolean;
  budgets: PersistentMap<string, SavedBudget>;
  /** The numbers of deleted budgets by what they counted, so that one made again goes on. */
  deleted: PersistentMap<string, number>;
  counters: PersistentMap<string, Counter>;
  open: PersistentMap<string, Hold>;
  tickets: PersistentMap<string, Ticket>;
  /** The ids of each counter's tickets, in order of arrival. */
  lines: PersistentMap<string, OrderedSet<string>>;
  callbacks: PersistentMap<string, Callback>;
  /** Thresholds that were passed, until their events are stored. */
  notices: PersistentMap<string, BudgetEvent>;
}

// These are stored. They hold results and no rules, so that a later rule replays them alike.
export type LedgerEvent =
  | { type: 'budget.saved'; name: string; budget: SavedBudget; by: Actor }
  | { type: 'budget.deleted'; name: string; by: Actor; counted?: string }
  /** The whole books, as JSON. What came before no longer bears on them. */
  | { type: 'books.restated'; books: unknown }
  | { type: 'counter.set'; key: string; counter: Counter }
  | { type: 'counters.shelved'; keys: string[] }
  | { type: 'hold.set'; id: string; hold: Hold }
  | { type: 'hold.closed'; id: string; spend?: { account: Account; charges: Charge[] } }
  | { type: 'ticket.queued'; id: string; ticket: Ticket }
  | { type: 'ticket.called'; id: string; callback: Callback }
  | { type: 'ticket.left'; id: string }
  | { type: 'threshold.passed'; event: BudgetEvent }
  | { type: 'threshold.told'; id: string };

const MAX_DELETED = 1000;

export const EMPTY_BOOKS: Books = {
  numbered: 0,
  shelvings: 0,
  budgets: PersistentMap(),
  deleted: PersistentMap(),
  counters: PersistentMap(),
  open: PersistentMap(),
  tickets: PersistentMap(),
  lines: PersistentMap(),
  callbacks: PersistentMap(),
  notices: PersistentMap(),
};

export function evolve(books: Books = EMPTY_BOOKS, event: LedgerEvent): Books {
  if (event.type === 'books.restated') return reviveBooks(event.books);
  return { ...books, ...changesOf(books, event) };
}

function changesOf(
  books: Books,
  event: Exclude<LedgerEvent, { type: 'books.restated' }>,
): Partial<Books> {
  const upTo = (number: number): number => Math.max(books.numbered, number);
  switch (event.type) {
    case 'budget.saved':
      return {
        budgets: books.budgets.set(event.name, event.budget),
        deleted: books.deleted.filter((number) => number !== event.budget.number),
        numbered: upTo(event.budget.number),
      };
    case 'budget.deleted':
      return { budgets: books.budgets.delete(event.name), deleted: withDeleted(books, event) };
    case 'counter.set':
      return { counters: books.counters.set(event.key, event.counter) };
    case 'counters.shelved':
      return { counters: books.counters.deleteAll(event.keys), shelvings: books.shelvings + 1 };
    case 'hold.set':
      return {
        open: books.open.set(event.id, event.hold),
        numbered: upTo(event.hold.grant.number),
      };
    case 'hold.closed':
      return { open: books.open.delete(event.id) };
    case 'ticket.queued': {
      const { id, ticket } = event;
      const line = books.lines.get(ticket.counter) ?? OrderedSet<string>();
      return {
        tickets: books.tickets.set(id, ticket),
        lines: books.lines.set(ticket.counter, line.add(id)),
      };
    }
    case 'ticket.called': {
      const callbacks = books.callbacks.set(event.id, event.callback);
      return {
        ...withoutTicket(books, event.id),
        callbacks,
        numbered: upTo(event.callback.number),
      };
    }
    case 'ticket.left':
      return { ...withoutTicket(books, event.id), callbacks: books.callbacks.delete(event.id) };
    case 'threshold.passed':
      return { notices: books.notices.set(event.event.id, event.event) };
    case 'threshold.told':
      return { notices: books.notices.delete(event.id) };
  }
}

function withDeleted(
  { budgets, deleted }: Books,
  { name, counted }: { name: string; counted?: string },
): Books['deleted'] {
  const number = budgets.get(name)?.number;
  if (!counted || !number) return deleted;
  const oldest = deleted.size >= MAX_DELETED && deleted.min();
  return deleted.filter((one) => one !== oldest).set(counted, number);
}

function withoutTicket({ tickets, lines }: Books, id: string): Partial<Books> {
  const counter = tickets.get(id)?.counter;
  if (counter === undefined) return {};
  const line = lines.get(counter)?.delete(id);
  return {
    tickets: tickets.delete(id),
    lines: line?.size ? lines.set(counter, line) : lines.delete(counter),
  };
}

/** From what `JSON.stringify` made of it. */
export function reviveBooks(json: unknown): Books {
  const { numbered, shelvings, secret, hasPlainShelf, lines, ...maps } = json as Record<
    keyof Books,
    never
  >;
  const revived = Object.entries(maps).map(([name, map]) => [
    name,
    PersistentMap(Object.entries(map)),
  ]);
  return {
    ...EMPTY_BOOKS,
    ...(Object.fromEntries(revived) as Partial<Books>),
    numbered,
    shelvings,
    secret,
    hasPlainShelf,
    lines: PersistentMap(
      Object.entries<string[]>(lines).map(([key, ids]) => [key, OrderedSet(ids)]),
    ),
  };
}
