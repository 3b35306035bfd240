import { checkName, KnownNames } from '@belay/access';
import { Config } from '@belay/config';
import { Durable } from '@belay/durable';
import {
  type Budget,
  BUDGET_LEASE_MS,
  type BudgetDefinition,
  type Caller,
  EACH_USER,
  type ListQuery,
  type Page,
  toPage,
  toUsd,
  validationFailed,
} from '@belay/messages';
import { periodOf } from '@belay/rules';
import { Injectable } from '@nestjs/common';
import { counterOf } from '../holds/claims.ts';
import { counterIn, rolledTo, StaleIdleRead } from '../holds/counters.ts';
import { IdleCounters } from '../holds/idle-counters.ts';
import { keyedCounter } from '../holds/keyed-hashes.ts';
import { Ledger } from '../holds/ledger.ts';
import { budgetsCovering } from '../holds/scopes.ts';
import type { Books, Counter } from '../holds/state.ts';
import { counterOfAll, digestOfBudget, missingBudget } from './decide-budgets.ts';

const LOOK_EVERY_MS = 100;

/** Budgets lie in the ledger itself, so a change and a hold are in one order on every replica. */
@Injectable()
export class Budgets {
  private readonly names: KnownNames;

  constructor(
    private readonly durable: Durable,
    config: Config,
    private readonly ledger: Ledger,
    private readonly idleCounters: IdleCounters,
  ) {
    this.names = new KnownNames(durable, config);
  }

  async save(
    { tenant, actor: by }: Caller,
    name: string,
    { force, ...definition }: BudgetDefinition,
  ): Promise<Budget> {
    const { agent } = definition.scope;
    const before = (await this.ledger.booksOf(tenant)).budgets.get(name);
    if (!force && agent !== undefined && agent !== before?.scope.agent) {
      const slips = checkName(await this.names.of(tenant), 'agent', agent, 'scope.agent');
      if (slips.length > 0) throw validationFailed(slips);
    }
    await this.ledger.keyedBooks(tenant);
    for (;;) {
      const books = await this.ledger.booksOf(tenant);
      const old = books.budgets.get(name);
      const idleRead = await this.idleCounters.read(tenant, books, old ? [counterOfAll(old)] : []);
      const input = { type: 'budget.save', name, definition, by, idleRead } as const;
      try {
        const saved = await this.ledger.submit(tenant, input);
        await this.outlastLeases(tenant, saved, name);
        return await this.viewOf(tenant, saved, name);
      } catch (error) {
        if (!(error instanceof StaleIdleRead)) throw error;
      }
    }
  }

  async get(tenant: string, name: string, user?: string): Promise<Budget> {
    return this.viewOf(tenant, await this.ledger.booksOf(tenant), name, user);
  }

  async forUsers(
    tenant: string,
    name: string,
    users: string[],
  ): Promise<(Budget & { user: string })[]> {
    const books = await this.ledger.booksOf(tenant);
    return Promise.all(
      users.map(async (user) => ({ ...(await this.viewOf(tenant, books, name, user)), user })),
    );
  }

  /** Gives the budget as it last was. */
  async delete({ tenant, actor: by }: Caller, name: string): Promise<Budget> {
    const budget = await this.get(tenant, name);
    await this.ledger.keyedBooks(tenant);
    await this.ledger.submit(tenant, { type: 'budget.delete', name, by });
    return budget;
  }

  async list(tenant: string, { after = '', limit }: ListQuery): Promise<Page<Budget>> {
    const books = await this.ledger.booksOf(tenant);
    const names = [...books.budgets.keys()].filter((name) => name > after).sort();
    const { items, next } = toPage(names, limit, (name) => name);
    return {
      items: await Promise.all(items.map((name) => this.viewOf(tenant, books, name))),
      next,
    };
  }

  /** A run may draw on a lease from before the change, until it returns that or its time is up. */
  private async outlastLeases(tenant: string, books: Books, name: string): Promise<void> {
    let leases = [...books.open].flatMap(([id, hold]) => {
      if (hold.kind !== 'model' || !hold.grant.lease) return [];
      const covering = budgetsCovering(books, { call: hold.account, user: hold.account.user });
      return covering.some(([one]) => one === name) ? id : [];
    });
    for (let ms = 0; leases.length > 0 && ms < BUDGET_LEASE_MS; ms += LOOK_EVERY_MS) {
      await new Promise<void>((resume) => this.durable.clock.after(LOOK_EVERY_MS, resume));
      const { open } = await this.ledger.booksOf(tenant);
      leases = leases.filter((id) => open.has(id));
    }
  }

  private async viewOf(tenant: string, books: Books, name: string, user?: string): Promise<Budget> {
    const budget = books.budgets.get(name);
    if (!budget) throw missingBudget(name);
    if (user !== undefined && budget.scope.user !== EACH_USER) {
      throw validationFailed([
        { path: 'user', message: 'This budget does not count each user apart. Remove it.' },
      ]);
    }
    const usdKey = counterOf(budget, { unit: 'usd', user });
    const tokensKey = counterOf(budget, { unit: 'tokens', user });
    const idleRead = await this.idleCounters.read(tenant, books, [usdKey, tokensKey]);
    const now = this.durable.clock.now();
    const current = (key: string): Counter =>
      rolledTo(now, budget, counterIn(books, idleRead, keyedCounter(books.secret, key)));
    const usd = current(usdKey);
    const tokens = current(tokensKey);
    const { number, ...definition } = budget;
    return {
      name,
      ...definition,
      digest: digestOfBudget(budget),
      currentPeriod: periodOf(usd.usedAt, budget),
      spentUsd: toUsd(usd.spent),
      heldUsd: toUsd(usd.held),
      spentTokens: Number(tokens.spent),
      heldTokens: Number(tokens.held),
    };
  }
}
