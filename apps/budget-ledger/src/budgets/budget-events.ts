import { type Incoming, noticeOf, type Outgoing } from '@belay/bus';
import { Durable, type Host, positionAt, type RowMachine, RowStorage } from '@belay/durable';
import { type Bodies, type BudgetEvent, type ListQuery, type Page } from '@belay/messages';
import type { Key } from '@belay/store';
import { Injectable } from '@nestjs/common';

type Passed = Bodies['ledger'] & { type: 'threshold.passed' };

const published = (event: BudgetEvent, { tenant }: Key): Outgoing[] => [
  {
    topic: 'events',
    key: `${tenant}/${event.data.budget}`,
    id: event.id,
    tenant,
    body: { ...event, tenant },
  },
  noticeOf(tenant, event.id, { type: event.type, at: Date.parse(event.at), data: event.data }),
];

const eventMachine: RowMachine<BudgetEvent, Passed> = {
  name: 'budget_events',
  format: 1,
  decide: (kept, input) => (kept || input.type === 'tick' ? [] : [input.event]),
  owed: published,
  dueAt: () => null,
};

/** Passed thresholds: kept for the API, and told to `belay.events` and the webhooks. */
@Injectable()
export class BudgetEvents {
  private readonly rows: RowStorage<BudgetEvent, 'budget'>;
  private readonly host: Host<BudgetEvent, Passed, BudgetEvent>;

  constructor(durable: Durable) {
    this.rows = new RowStorage<BudgetEvent, 'budget'>(durable.store, eventMachine, {
      indexes: ['budget'],
      listing: ({ id, at, data }) => ({
        position: positionAt(Date.parse(at), `${data.percent.toFixed(2).padStart(6, '0')}.${id}`),
        keys: { budget: data.budget },
      }),
    });
    this.host = durable.hostRows(eventMachine, this.rows);
  }

  async keep(batch: Incoming<Bodies['ledger']>[]): Promise<void> {
    const passed = batch.filter(
      (message): message is Incoming<Passed> => message.body.type === 'threshold.passed',
    );
    await this.host.consume(passed, ({ body }) => ({ id: body.id, input: body }));
  }

  /** Stores the user that each has now. That is no news, so it goes past the host, which would publish it. */
  async rename(tenant: string, events: BudgetEvent[]): Promise<void> {
    for (const event of events) {
      const key = { tenant, id: event.id };
      const { version, state } = await this.rows.latest(key);
      if (!state) {
        // Its own message, with the name, is still under way, and will find it there.
        const { id, data } = event;
        await this.host.submit(key, { type: 'threshold.passed', id, runId: data.runId, event });
      } else if (state.data.user !== event.data.user)
        await this.rows.put([{ key, version: version + 1, state: event }]);
    }
  }

  async list(
    tenant: string,
    budget: string,
    { after, limit }: ListQuery,
  ): Promise<Page<BudgetEvent>> {
    return this.rows.search({ tenant, index: 'budget', anyOf: [budget], after, limit });
  }
}
