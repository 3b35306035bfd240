import type { Incoming, Refusal } from '@belay/bus';
import { deriveId, Durable, type Host, newestFirstAt, RowStorage } from '@belay/durable';
import { BelayError, type Caller, type DeliveriesQuery, type Notice } from '@belay/messages';
import { type Page, WebhookDelivery } from '@belay/messages';
import { Injectable } from '@nestjs/common';
import { type Delivery, type DeliveryInput, deliveryMachine } from './delivery-machine.ts';
import { Webhooks } from './webhooks.ts';

function viewOf({
  id,
  webhook,
  type,
  status,
  attempts,
  lastError,
  createdAt,
  nextAt,
}: Delivery): WebhookDelivery {
  return {
    ...{ id, webhook, type, status, attempts, lastError },
    createdAt: new Date(createdAt).toISOString(),
    nextAttemptAt: nextAt === null ? null : new Date(nextAt).toISOString(),
  };
}

/** A row for each notice and webhook. An attempt is claimed durably, and made outside the handler. */
@Injectable()
export class Deliveries {
  private readonly rows: RowStorage<Delivery, 'status'>;
  private readonly host: Host<Delivery, DeliveryInput, Delivery>;

  constructor(
    private readonly durable: Durable,
    private readonly webhooks: Webhooks,
  ) {
    this.rows = new RowStorage<Delivery, 'status'>(durable.store, deliveryMachine, {
      indexes: ['status'],
      listing: ({ id, createdAt, status }) => ({
        position: newestFirstAt(createdAt, id),
        keys: { status },
      }),
    });
    this.host = durable.hostRows(deliveryMachine, this.rows);
    this.host.watch((delivery, before) => {
      // If the result is not recorded, the lease lapses and the attempt is made again.
      if (delivery.attempts > (before?.attempts ?? 0))
        this.attempt(delivery).catch(() => undefined);
    });
  }

  async onNotices(batch: Incoming<Notice>[]): Promise<Refusal[]> {
    const wanted = batch.flatMap(({ tenant, body: notice }) =>
      this.webhooks.bodiesFor(tenant, notice).map((made) => ({
        tenant,
        id: deriveId('msg', made.webhook, notice.id),
        body: { ...made, type: notice.type },
      })),
    );
    return this.host.consume(wanted, ({ id, body: delivery }) => ({
      id,
      input: { type: 'notice', delivery },
    }));
  }

  async list(
    tenant: string,
    { status, after, limit }: DeliveriesQuery,
  ): Promise<Page<WebhookDelivery>> {
    const anyOf = status ? [status] : WebhookDelivery.shape.status.options;
    const { items, next } = await this.rows.search({
      tenant,
      index: 'status',
      anyOf,
      after,
      limit,
    });
    return { items: items.map(viewOf), next };
  }

  /** Changes nothing unless it has failed. */
  async retry({ tenant, actor }: Caller, id: string): Promise<WebhookDelivery> {
    const { state } = await this.host.submit({ tenant, id }, { type: 'retry', actor });
    if (!state) throw new BelayError('not_found', 'There is no such delivery. Check its id.');
    return viewOf(state);
  }

  private async attempt({ tenant, id, webhook, body, attempts: attempt }: Delivery): Promise<void> {
    const failure = await this.webhooks.post(webhook, id, body, this.durable.clock.now());
    const { state } = await this.host.insist(
      { tenant, id },
      { type: 'attempted', attempt, failure },
    );
    if (state?.status === 'failed')
      this.durable.log.error(
        { tenant, id, webhook, error: state.lastError },
        'a webhook was given up',
      );
  }
}
