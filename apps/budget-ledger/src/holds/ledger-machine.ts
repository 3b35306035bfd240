import { auditOf } from '@belay/bus';
import type { Machine, Tick } from '@belay/durable';
import type { HoldMessage, HoldRequest, LimitRequest } from '@belay/messages';
import { type BudgetInput, deleteBudget, saveBudget } from '../budgets/decide-budgets.ts';
import { restate, type Restatement } from '../erasures/restate.ts';
import {
  onModelClose,
  onRequest,
  onToolClose,
  onToolKeep,
  type PreparedRequest,
} from './decide-holds.ts';
import { inquiries, owed, passOn } from './owed.ts';
import { PendingDecision } from './pending-decision.ts';
import { type Books, EMPTY_BOOKS, evolve, type LedgerEvent } from './state.ts';

const CHECK_EVERY_MS = 30_000;

export type PreparedMessage = PreparedRequest | Exclude<HoldMessage, HoldRequest | LimitRequest>;

export type LedgerInput =
  | { type: 'messages'; messages: PreparedMessage[] }
  | BudgetInput
  | Restatement
  /** These counters have their rows, each as it was after so many changes. */
  | { type: 'counters.drop'; changes: [key: string, changes: number][] };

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
    const pending = new PendingDecision(books, now);
    decideInto(pending, input);
    if (input.type === 'messages' && pending.events.length > 0)
      booksAfter.set(pending.events, pending.books);
    return pending.events;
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
    return input.messages.flatMap((one) => ('idleRead' in one ? passOn(books, one, at) : []));
  },
  dueAt: ({ open, callbacks, notices }, now) =>
    open.size + callbacks.size + notices.size === 0 ? null : now + CHECK_EVERY_MS,
};

function decideInto(pending: PendingDecision, input: LedgerInput | PreparedMessage | Tick): void {
  switch (input.type) {
    case 'messages':
      return input.messages.forEach((message) => decideInto(pending, message));
    case 'hold.request':
    case 'limit.request':
      return onRequest(pending, input);
    case 'hold.close':
      return onModelClose(pending, input);
    case 'limit.keep':
      return onToolKeep(pending, input);
    case 'limit.close':
      return onToolClose(pending, input);
    case 'hold.leave':
      return pending.moveLines(pending.leave(input.id));
    case 'threshold.passed':
      return pending.books.notices.has(input.id)
        ? pending.record({ type: 'threshold.told', id: input.id })
        : undefined;
    case 'budget.save':
      return saveBudget(pending, input);
    case 'budget.delete':
      return deleteBudget(pending, input);
    case 'secret.set':
    case 'users.erase':
    case 'counters.rekeyed':
      return restate(pending, input);
    case 'counters.drop': {
      const { counters, lines } = pending.books;
      const keys = input.changes.flatMap(([key, changes]) =>
        counters.get(key)?.changes === changes && !lines.has(key) ? key : [],
      );
      return keys.length > 0 ? pending.record({ type: 'counters.shelved', keys }) : undefined;
    }
    case 'tick':
      return undefined;
  }
}
