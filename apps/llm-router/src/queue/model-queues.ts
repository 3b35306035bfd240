import { deriveId, Durable, type Host, RowStorage } from '@belay/durable';
import { type Key, NO_TENANT } from '@belay/store';
import { Injectable } from '@nestjs/common';
import { Breakers } from '../breaker/breakers.ts';
import { type Entry, ModelQueue, type Ticket } from './model-queue.ts';
import { type Limits, type Report, type Slots, slotsMachine } from './slots-machine.ts';

const keyOf = (model: string): Key => ({ tenant: NO_TENANT, id: deriveId('slots', model) });

/** Keeps each model within its limits, counted over all replicas. */
@Injectable()
export class ModelQueues {
  private readonly host: Host<Slots, Report, Slots>;
  private readonly queues = new Map<string, ModelQueue>();
  private readonly replica: string;
  private isClosed = false;

  constructor(
    private readonly durable: Durable,
    private readonly breakers: Breakers,
  ) {
    this.host = durable.hostRows(slotsMachine, new RowStorage(durable.store, slotsMachine));
    this.replica = durable.clock.token();
  }

  async enter(model: string, limits: Limits, ticket: Ticket): Promise<Entry> {
    if (this.isClosed || ticket.signal.aborted) return 'stopped';
    const queue = this.queues.get(model) ?? this.newQueue(model, limits);
    this.queues.set(model, queue);
    return queue.enter(ticket);
  }

  leave(model: string): void {
    this.queues.get(model)?.leave();
  }

  /** Gives the waiting calls back to their runs, which take them to another replica. */
  close(): void {
    this.isClosed = true;
    for (const queue of this.queues.values()) queue.dismissAll();
  }

  private newQueue(model: string, limits: Limits): ModelQueue {
    const { replica } = this;
    return new ModelQueue(this.durable.clock, {
      report: async (open, nextTokens) => {
        const report = { type: 'report', replica, open, nextTokens, limits } as const;
        const { events } = await this.host.submit(keyOf(model), report);
        return events[0]?.replicas[replica]?.granted ?? 0;
      },
      isDown: async () => (await this.breakers.stanceOf(model)) !== 'closed',
      onIdle: () => this.queues.delete(model),
    });
  }
}
