import { setTimeout as sleep } from 'node:timers/promises';
import { BelayError, type Bodies } from '@belay/messages';
import { type Blobs, isRecordFault } from '@belay/store';
import { idsOfRun, type Log, type Metrics } from '@belay/telemetry';
import { type ByteRate, FairQueue } from '@belay/work';
import type { Backlog, Deferral, Lane } from './backlog.ts';
import type { Bus, BusRecord, Consumer, Delivery, Pace } from './bus.ts';
import type { DeadLetters } from './dead-letters.ts';
import { type Consumable, encode, type Sealed, sealedOf } from './envelopes.ts';
import { HeldUp, type Incoming, type Outgoing, type Refusal } from './message.ts';
import { type Parked, ParkedError } from './parked.ts';

const MAX_REASON = 2000;
/** In characters. A handler gets no more at once, unless one message is larger. */
const MAX_BATCH_SIZE = 4 * 2 ** 20;
/** Every run waits on these, and their handlers take a late message as they take a repeated one. */
const DEFERS_LARGE = new Set<Consumable>(['runs', 'contracts']);

/** No run waits on these. */
const BACKGROUND = new Set<Consumable>(['audit', 'traces']);

export type MessageHandler<Name extends Consumable> = (
  batch: Incoming<Bodies[Name]>[],
) => Promise<Refusal[]>;

export interface Sidings {
  backlog: Backlog;
  parked: Parked;
  deadLetters?: DeadLetters;
  metrics?: Metrics;
  rate?: ByteRate;
}

interface Refused {
  delivery: Delivery;
  message?: Incoming<unknown>;
  reason: string;
}

/** One batch on its way through a handler, and what comes out of it. */
interface Passage {
  topic: Consumable;
  handler: MessageHandler<Consumable>;
  /** It comes from the topic, and not from a lane. */
  mayDefer: boolean;
  refused: Refused[];
  deferred: Deferral[];
}

function* bySize(batch: Sealed[], most: number): Generator<Sealed[]> {
  for (let start = 0; start < batch.length;) {
    let [end, size] = [start + 1, batch[start]?.size ?? 0];
    while (end < batch.length && (size += batch[end]?.size ?? 0) <= most) end++;
    yield batch.slice(start, end);
    start = end;
  }
}

/** Carries typed messages over the bus. What cannot be read, or would hold up the others, goes aside. */
export class Courier {
  private readonly handlingSince = new Map<Consumable, number>();
  /** For the large messages that nobody else waits behind. Small ones take none, since a task may wait long for its quota. */
  private readonly room = new FairQueue({ capacity: 4 * MAX_BATCH_SIZE });

  constructor(
    private readonly bus: Pick<Bus, 'send' | 'consume' | 'census'>,
    private readonly blobs: Blobs,
    private readonly log: Log,
    private readonly sidings?: Sidings,
  ) {}

  async send(messages: Outgoing[]): Promise<void> {
    if (messages.length === 0) return;
    const blobs = messages.flatMap((message) => message.blobs ?? []);
    const backlog = this.bus.census && this.sidings?.backlog;
    const [records, kept]: [BusRecord[], Deferral[]] = [[], []];
    for (const message of messages) {
      const { topic, key, id, tenant, traceparent } = message;
      const headers: BusRecord['headers'] = traceparent ? { traceparent } : {};
      const record = { topic, key, value: encode(message, blobs), headers };
      if (backlog && message.viaStore) {
        const delivery = { ...record, origin: `store/${tenant}/${id}` };
        kept.push({ lane: { tenant, topic, name: 'slow' }, id, delivery });
      } else records.push(record);
    }
    if (blobs.length > 0) await this.blobs.put(blobs);
    if (kept.length === 0) return this.bus.send(records);
    await Promise.all([records.length > 0 && this.bus.send(records), backlog?.add(kept)]);
  }

  async consume<Name extends Consumable>(
    topic: Name,
    typed: MessageHandler<Name>,
    pace?: Pace,
  ): Promise<Consumer> {
    const handler = typed as MessageHandler<Consumable>;
    const consumer = await this.bus.consume(
      topic,
      async (batch) => {
        this.handlingSince.set(topic, performance.now());
        await this.handle(topic, batch, handler).finally(() => this.handlingSince.delete(topic));
        this.sidings?.metrics?.count('belay_messages_total', { topic }, batch.length);
      },
      pace,
    );
    const stopLanes = this.sidings?.backlog.serve(topic, {
      handle: (lane, batch) => this.handle(topic, batch, handler, lane),
      onEmpty: async ({ tenant, name }) => {
        if (name === 'parked')
          await this.sidings?.parked.remove({ tenant, kind: 'topic', recordId: topic });
      },
    });
    return { stop: () => (stopLanes?.(), consumer.stop()) };
  }

  /** The topics whose handler has neither finished nor failed in so long. */
  stalled(limitMs: number): string[] {
    return [...this.handlingSince].flatMap(([topic, since]) =>
      performance.now() - since > limitMs ? topic : [],
    );
  }

  /** Gives those that stay in the lane that they came from. */
  private async handle(
    topic: Consumable,
    batch: Delivery[],
    handler: MessageHandler<Consumable>,
    from?: Lane,
  ): Promise<Delivery[]> {
    const mayDefer = Boolean(this.sidings) && !from;
    const rate = this.sidings?.rate;
    const passage: Passage = { topic, handler, mayDefer, refused: [], deferred: [] };
    let sealed: Sealed[] = [];
    for (const delivery of batch) {
      try {
        const one = sealedOf(topic, delivery, this.blobs);
        // What it yields to may be in this batch, and on its way to a lane.
        const mustWait = one.yieldsTo ?? (one.isLarge && DEFERS_LARGE.has(topic));
        if (mustWait && mayDefer) defer(passage, one, 'slow');
        else if (!one.yieldsTo || !(await this.sidings?.backlog.holds(one.tenant, one.yieldsTo)))
          sealed.push(one);
      } catch (error) {
        refuse(passage, delivery, error);
      }
    }
    if (topic === 'tasks' && mayDefer) sealed = await this.withoutOvertaking(sealed, passage);
    if (mayDefer && !BACKGROUND.has(topic))
      for (const { tenant } of sealed) rate?.activity.note(tenant);
    // A lane's batches are smaller, since each blocks the event loop while the topics wait.
    for (const some of bySize(sealed, from ? MAX_BATCH_SIZE / 16 : MAX_BATCH_SIZE)) {
      const weight = some.reduce((sum, { size }) => sum + size, 0);
      const pass = (): Promise<void> => this.open(some, passage);
      const large = (from || BACKGROUND.has(topic)) && some.find(({ isLarge }) => isLarge);
      const delayMs = large && rate?.take(large.tenant, weight);
      if (delayMs) await sleep(delayMs);
      await (large ? this.room.run(large.tenant, pass, { weight }) : pass());
    }
    const { refused, deferred } = passage;
    const moved = deferred.filter(({ lane }) => lane.name !== from?.name);
    if (moved.length > 0) await this.sidings?.backlog.add(moved);
    for (const one of refused) one.reason = one.reason.slice(0, MAX_REASON);
    if (refused.length > 0) {
      await this.sidings?.deadLetters?.keep(refused);
      await this.bus.send(refused.map((one) => this.deadLetter(one)));
    }
    return deferred.flatMap(({ lane, delivery }) => (lane.name === from?.name ? delivery : []));
  }

  /** A tenant's tasks start in order, so they follow those that wait in its lane. */
  private async withoutOvertaking(batch: Sealed[], passage: Passage): Promise<Sealed[]> {
    const behind = new Set<string>();
    for (const tenant of new Set(batch.map((one) => one.tenant)))
      if (await this.sidings?.backlog.has({ tenant, topic: passage.topic, name: 'slow' }))
        behind.add(tenant);
    for (const one of batch) if (behind.has(one.tenant)) defer(passage, one, 'slow');
    return batch.filter(({ tenant }) => !behind.has(tenant));
  }

  private async open(batch: Sealed[], passage: Passage): Promise<void> {
    const opened = new Map<Incoming<unknown>, Sealed>();
    for (const one of batch) {
      try {
        const read = one.open();
        const message = read instanceof Promise ? await read : read;
        if (passage.mayDefer) message.mayDefer = true;
        else message.deferredAt = one.delivery.deferredAt;
        opened.set(message, one);
      } catch (error) {
        refuse(passage, one.delivery, error);
      }
    }
    await this.pass([...opened.keys()], opened, passage);
  }

  /** A fault that is no outage belongs to some messages, and halving finds them. The others come twice. */
  private async pass(
    messages: Incoming<unknown>[],
    sealed: Map<Incoming<unknown>, Sealed>,
    passage: Passage,
  ): Promise<void> {
    const [first] = messages;
    if (!first) return;
    try {
      const refusals = await passage.handler(messages as Incoming<Bodies[Consumable]>[]);
      for (const { message, reason, isDeferred } of refusals) {
        const one = sealed.get(message);
        if (one && isDeferred) defer(passage, one, 'slow');
        else if (one) passage.refused.push({ delivery: one.delivery, message, reason });
      }
    } catch (error) {
      const isListed = error instanceof HeldUp || error instanceof ParkedError;
      if (!this.sidings || !(isListed || isRecordFault(error))) throw error;
      const named = error instanceof HeldUp ? error.messages.filter((one) => sealed.has(one)) : [];
      const held = new Set(messages.length === 1 ? messages : named);
      if (held.size === 0) {
        await this.pass(messages.slice(0, messages.length / 2), sealed, passage);
        return this.pass(messages.slice(messages.length / 2), sealed, passage);
      }
      if (!isListed)
        await this.sidings.parked.add(
          { tenant: first.tenant, kind: 'topic', recordId: passage.topic },
          error,
        );
      for (const message of held) defer(passage, sealed.get(message) as Sealed, 'parked');
      await this.pass(
        messages.filter((one) => !held.has(one)),
        sealed,
        passage,
      );
    }
  }

  private deadLetter({ delivery, message, reason }: Refused): BusRecord {
    const { topic, key, value, headers, origin } = delivery;
    const { runId } = (message?.body ?? {}) as { runId?: string };
    const ids = runId && idsOfRun({ runId, traceparent: message?.traceparent });
    // A reason may quote the message, whose personal data must stay out of the log.
    const unquoted = reason.replace(/["'].*/s, '...');
    this.log.warn(
      { topic, origin, tenant: message?.tenant, ...ids, reason: unquoted },
      'a message went to the dead-letter topic',
    );
    this.sidings?.metrics?.count('belay_dead_letters_total', { topic });
    return { topic: 'dead-letters', key, value, headers: { ...headers, reason, topic, origin } };
  }
}

function refuse({ refused }: Passage, delivery: Delivery, error: unknown): void {
  if (!(error instanceof BelayError)) throw error;
  refused.push({ delivery, reason: error.message });
}

function defer(
  { topic, deferred }: Passage,
  { tenant, id, delivery }: Sealed,
  name: Lane['name'],
): void {
  deferred.push({ lane: { tenant, topic, name }, id, delivery });
}
