import { auditOf } from '@belay/bus';
import type { Machine, Tick } from '@belay/durable';
import type { HoldMessage, HoldRequest, LimitRequest } from '@belay/messages';
import { type BudgetInput, deleteBudget, saveBudget } from '../budgets/decide-budgets.ts';
import { type Restatement, restate } from '../erasures/restate.ts';
import {
  onModelClose,
  onRequest,
  onToolClose,
  onToolKeep,
  type PreparedRequest,
} from './decide-holds.ts';
import { Draft } from './draft.ts';
import { inquiries, owed, passOn } from './owed.ts';
import { type Books, EMPTY_BOOKS, evolve, type LedgerEvent } from './state.ts';

const CHECK_EVERY_MS = 30_000;

export type PreparedMessage = PreparedRequest | Exclude<HoldMessage, HoldRequest | LimitRequest>;

export type LedgerInput =
  | { type: 'messages'; messages: PreparedMessage[] }
  | BudgetInput
  | Restatement
  /** These counters are on the shelf, each as it was after so many changes. */
  | { type: 'shelve'; changes: [key: string, changes: number][] };

const booksAfter = new WeakMap<LedgerEvent[], Books>();

export const ledgerMachine: Machine<Books, LedgerInput, LedgerEvent> = {
  name: 'ledgers',
  format: 3,
  migrations: {
    // It reads as it is. The number keeps out a build that would count under plain ids.
    1: (entry: object) => entry,
    2: (entry: { events: { spend?: { account: object; charge: object } }[] }) => ({
      ...entry,
      events: entry.events.map(({ spend, ...event }) =>
        spend ? { ...event, spend: { account: spend.account, charges: [spend.charge] } } : event,
      ),
    }),
  },
  decide(books = EMPTY_BOOKS, input, { now }) {
    const draft = new Draft(books, now);
    decideInto(draft, input);
    if (input.type === 'messages' && draft.events.length > 0)
      booksAfter.set(draft.events, draft.books);
    return draft.events;
  },
  evolve,
  reached: (events) => booksAfter.get(events),
  owed: (books, { tenant }) => owed(books, tenant),
  project({ tenant, seq, now, event }) {
    if (event.type !== 'budget.saved' && event.type !== 'budget.deleted') return [];
    const data = { name: event.name, ...('budget' in event && event.budget), number: undefined };
    return [auditOf(tenant, seq, { type: event.type, at: now, actor: event.by, data })];
  },
  reply(books = EMPTY_BOOKS, input, at) {
    if (input.type === 'tick') return inquiries(books, at);
    if (input.type !== 'messages') return [];
    return input.messages.flatMap((one) => ('unshelved' in one ? passOn(books, one, at) : []));
  },
  dueAt: ({ open, callbacks, notices }, now) =>
    open.size + callbacks.size + notices.size === 0 ? null : now + CHECK_EVERY_MS,
};

function decideInto(draft: Draft, input: LedgerInput | PreparedMessage | Tick): void {
  switch (input.type) {
    case 'messages':
      return input.messages.forEach((message) => decideInto(draft, message));
    case 'hold.request':
    case 'limit.request':
      return onRequest(draft, input);
    case 'hold.close':
      return onModelClose(draft, input);
    case 'limit.keep':
      return onToolKeep(draft, input);
    case 'limit.close':
      return onToolClose(draft, input);
    case 'hold.leave':
      return draft.moveLines(draft.leave(input.id));
    case 'threshold.passed':
      return draft.books.notices.has(input.id)
        ? draft.record({ type: 'threshold.told', id: input.id })
        : undefined;
    case 'budget.save':
      return saveBudget(draft, input);
    case 'budget.delete':
      return deleteBudget(draft, input);
    case 'secret.set':
    case 'users.erase':
    case 'shelf.rekeyed':
      return restate(draft, input);
    case 'shelve': {
      const { counters, lines } = draft.books;
      const keys = input.changes.flatMap(([key, changes]) =>
        counters.get(key)?.changes === changes && !lines.has(key) ? key : [],
      );
      return keys.length > 0 ? draft.record({ type: 'counters.shelved', keys }) : undefined;
    }
    case 'tick':
      return undefined;
  }
}
