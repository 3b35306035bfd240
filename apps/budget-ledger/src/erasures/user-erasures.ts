import { erasedReply, type Incoming } from '@belay/bus';
import { Durable, type Host, type Recorded, RowStorage } from '@belay/durable';
import type { Bodies, HoldMessage } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { BudgetEvents } from '../budgets/budget-events.ts';
import { IdleCounters } from '../holds/idle-counters.ts';
import { aliasOf } from '../holds/keyed-hashes.ts';
import { ENTRIES_IN_A_READ, keyOf, Ledger } from '../holds/ledger.ts';
import type { LedgerEvent } from '../holds/state.ts';
import { SpendProjection } from '../spend/spend-projection.ts';
import { erasureMachine, type Passes, type PassInput, type Wanted } from './erasure-machine.ts';
import { scrubbed } from './scrub.ts';

type Message = Incoming<Exclude<Bodies['ledger'], HoldMessage>>;
type Page = Recorded<LedgerEvent>[];

export const isErasure = (message: Incoming<Bodies['ledger']>): message is Message =>
  message.body.type === 'user.erase' || message.body.type === 'erase.step';

const eventsIn = (page: Page): LedgerEvent[] => page.flatMap(({ events }) => events);

/** Puts an alias in place of a user's name, wherever the ledger has it. Each step may be repeated. */
@Injectable()
export class UserErasures {
  private readonly host: Host<Passes, PassInput, Passes>;

  constructor(
    private readonly durable: Durable,
    private readonly ledger: Ledger,
    private readonly idleCounters: IdleCounters,
    private readonly spend: SpendProjection,
    private readonly events: BudgetEvents,
  ) {
    this.host = durable.hostRows(erasureMachine, new RowStorage(durable.store, erasureMachine));
  }

  async onMessages(batch: Message[]): Promise<void> {
    const orders: Incoming<Wanted>[] = [];
    for (const { body, ...message } of batch) {
      const { secret } = await this.ledger.keyedBooks(message.tenant);
      if (body.type === 'erase.step') await this.step(message.tenant, secret, body.step);
      else
        orders.push({ ...message, body: { alias: aliasOf(secret, body.user), runId: body.runId } });
    }
    await this.host.consume(orders, ({ tenant, body: wanted }) => ({
      id: keyOf(tenant).id,
      input: { type: 'want', wanted },
    }));
  }

  private async step(tenant: string, secret: string, step: number): Promise<void> {
    const key = keyOf(tenant);
    const passes = await this.host.read(key);
    if (passes?.step !== step) return;
    const aliases = passes.serving.map(({ alias }) => alias);
    // The books go first, so that an open hold closes under the alias.
    if (passes.after === 0) await this.ledger.submit(tenant, { type: 'users.erase', aliases });
    const page = await this.ledger.journal.history(key, passes.after, ENTRIES_IN_A_READ);
    await this.scrub(tenant, secret, page, scrubbed(page, secret, aliases));
    const after = passes.after + page.length;
    const isLast = page.length < ENTRIES_IN_A_READ;
    if (isLast) await this.finish(tenant, passes.serving, after);
    await this.host.submit(key, { type: 'stepped', step, after: isLast ? null : after });
  }

  /** The journal goes last, since only it leads to the rest. */
  private async scrub(tenant: string, secret: string, page: Page, clean: Page): Promise<void> {
    const differs = page.map((entry, i) => JSON.stringify(entry) !== JSON.stringify(clean[i]));
    const [before = [], after = []] = [page, clean].map((all) => all.filter((_, i) => differs[i]));
    if (before.length === 0) return;
    const counters = eventsIn(before).flatMap((one) => (one.type === 'counter.set' ? one.key : []));
    await this.idleCounters.rekey(tenant, secret, [...new Set(counters)]);
    await this.spend.rename(tenant, before, after);
    await this.events.rename(
      tenant,
      eventsIn(after).flatMap((one) => (one.type === 'threshold.passed' ? one.event : [])),
    );
    await this.ledger.journal.rewrite(keyOf(tenant), after);
  }

  private async finish(tenant: string, served: Wanted[], version: number): Promise<void> {
    const { journal } = this.ledger;
    const key = keyOf(tenant);
    await this.ledger.submit(tenant, { type: 'counters.rekeyed' });
    await journal.renewSnapshot(key);
    // An entry that is rewritten loses its alarm, which an open hold may have relied on.
    await journal.alarms.reschedule([{ ...key, version, dueAt: this.durable.clock.now() }]);
    await this.durable.send(
      served.flatMap(({ runId }) =>
        runId ? erasedReply(tenant, { runId, part: 'ledger', isFinal: false }) : [],
      ),
    );
  }
}
