import {
  BelayError,
  type Bodies,
  DEFAULT_TENANT,
  Envelope,
  type Inbox,
  INBOXES,
  messageOf,
  parseJson,
  parseWith,
  Task,
} from '@belay/messages';
import { type Blob, type Blobs, digest } from '@belay/store';
import type { Log } from '@belay/telemetry';
import type { Bus, BusRecord, Consumer, Delivery } from './bus.ts';
import type { Incoming, Outgoing, Refusal } from './message.ts';

/** In characters. At three bytes each, this stays under Kafka's usual limit of 1 MB. */
const MAX_INLINE_BODY = 300_000;
const MAX_REASON = 2000;

export type Consumable = Inbox | 'tasks';
export type MessageHandler<Name extends Consumable> = (
  batch: Incoming<Bodies[Name]>[],
) => Promise<Refusal[]>;

/** Carries typed messages over the bus. What cannot be read goes aside, with the reason. */
export class Courier {
  constructor(
    private readonly bus: Pick<Bus, 'send' | 'consume'>,
    private readonly blobs: Blobs,
    private readonly log: Log,
  ) {}

  async send(messages: Outgoing[]): Promise<void> {
    if (messages.length === 0) return;
    const blobs = messages.flatMap((message) => message.blobs ?? []);
    const records = messages.map((message): BusRecord => {
      const { topic, key, traceparent } = message;
      return {
        topic,
        key,
        value: encode(message, blobs),
        headers: traceparent ? { traceparent } : {},
      };
    });
    if (blobs.length > 0) await this.blobs.put(blobs);
    await this.bus.send(records);
  }

  consume<Name extends Consumable>(topic: Name, handler: MessageHandler<Name>): Promise<Consumer> {
    return this.bus.consume(topic, async (batch) => {
      const deliveries = new Map<Incoming<unknown>, Delivery>();
      const deadLetters: BusRecord[] = [];
      for (const delivery of batch) {
        try {
          const message = topic === 'tasks' ? readTask(delivery) : await this.read(topic, delivery);
          deliveries.set(message, delivery);
        } catch (error) {
          if (!(error instanceof BelayError)) throw error;
          deadLetters.push(this.deadLetter(delivery, error.message));
        }
      }
      const messages = [...deliveries.keys()] as Incoming<Bodies[Name]>[];
      for (const { message, reason } of messages.length > 0 ? await handler(messages) : []) {
        const delivery = deliveries.get(message);
        if (delivery) deadLetters.push(this.deadLetter(delivery, reason));
      }
      if (deadLetters.length > 0) await this.bus.send(deadLetters);
    });
  }

  private async read(topic: Inbox, delivery: Delivery): Promise<Incoming<unknown>> {
    const { id, tenant, blob, body } = parseWith(Envelope, parseOwn(valueOf(delivery).toString()));
    const [text] = blob ? await this.blobs.get([{ tenant, ...blob }]) : [];
    if (blob && !text) throw new BelayError('not_found', `The blob ${blob.hash} is missing.`);
    const { traceparent } = delivery.headers;
    return {
      id,
      tenant,
      traceparent,
      body: parseWith(INBOXES[topic], text ? parseOwn(text) : body),
    };
  }

  private deadLetter({ topic, key, value, headers, origin }: Delivery, why: string): BusRecord {
    const reason = why.slice(0, MAX_REASON);
    // A reason may quote the message, whose personal data must stay out of the log.
    const unquoted = reason.replace(/["'].*/s, '...');
    this.log.warn({ topic, origin, reason: unquoted }, 'a message went to the dead-letter topic');
    return { topic: 'dead-letters', key, value, headers: { ...headers, reason, topic, origin } };
  }
}

/** The value of a record. A body that is too large is added to `blobs`. */
function encode(message: Outgoing, blobs: Blob[]): string {
  const text = JSON.stringify(message.body);
  if (message.topic === 'results' || message.topic === 'events') return text;

  const { id, tenant } = message;
  if (text.length <= MAX_INLINE_BODY) {
    return `{"v":1,"id":${JSON.stringify(id)},"tenant":${JSON.stringify(tenant)},"body":${text}}`;
  }
  const { runId: owner = message.topic } = message.body as { runId?: string };
  const blob = { owner, hash: digest(text) };
  blobs.push({ tenant, ...blob, text });
  return JSON.stringify({ v: 1, id, tenant, blob } satisfies Envelope);
}

function valueOf({ value }: Delivery): Buffer {
  if (value === null) throw new BelayError('malformed_request', 'The message has no value.');
  return value;
}

/** Our own messages wrap users' JSON, so they may nest deeper than a user's may. */
function parseOwn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new BelayError('malformed_request', `This is not JSON: ${messageOf(error)}.`);
  }
}

function readTask(delivery: Delivery): Incoming<Task> {
  const body = parseWith(Task, parseJson(valueOf(delivery)));
  return {
    id: `task-${digest(delivery.origin).slice(0, 32)}`,
    tenant: body.tenant ?? DEFAULT_TENANT,
    traceparent: delivery.headers.traceparent,
    body,
  };
}
