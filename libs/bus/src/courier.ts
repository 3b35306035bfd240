import {
  BelayError,
  compiled,
  type Bodies,
  DEFAULT_TENANT,
  ENVELOPE,
  Envelope,
  type Inbox,
  INBOXES,
  messageOf,
  parseJson,
  parseLeniently,
  parseWith,
  Task,
  upgraded,
} from '@belay/messages';
import { type Blob, type Blobs, digest } from '@belay/store';
import { idsOfRun, type Log, type Metrics } from '@belay/telemetry';
import type { Bus, BusRecord, Consumer, Delivery } from './bus.ts';
import { type DeadLetters, REPLAY_OF } from './dead-letters.ts';
import type { Incoming, Outgoing, Refusal } from './message.ts';
import type { Pace } from './pace.ts';

/** In characters. At three bytes each, this stays under Kafka's usual limit of 1 MB. */
const MAX_INLINE_BODY = 300_000;
const MAX_REASON = 2000;

export type Consumable = Inbox | 'tasks';
export type MessageHandler<Name extends Consumable> = (
  batch: Incoming<Bodies[Name]>[],
) => Promise<Refusal[]>;

interface Refused {
  delivery: Delivery;
  message?: Incoming<unknown>;
  reason: string;
}

/** Carries typed messages over the bus. What cannot be read goes aside, with the reason. */
export class Courier {
  private readonly handlingSince = new Map<Consumable, number>();

  constructor(
    private readonly bus: Pick<Bus, 'send' | 'consume'>,
    private readonly blobs: Blobs,
    private readonly log: Log,
    private readonly forOperators?: { metrics: Metrics; deadLetters: DeadLetters },
  ) {}

  async send(messages: Outgoing[]): Promise<void> {
    if (messages.length === 0) return;
    const blobs = messages.flatMap((message) => message.blobs ?? []);
    const records = messages.map((message): BusRecord => {
      const { topic, key, traceparent, mayLinger } = message;
      return {
        topic,
        key,
        value: encode(message, blobs),
        headers: traceparent ? { traceparent } : {},
        mayLinger,
      };
    });
    if (blobs.length > 0) await this.blobs.put(blobs);
    await this.bus.send(records);
  }

  consume<Name extends Consumable>(
    topic: Name,
    handler: MessageHandler<Name>,
    pace?: Pace,
  ): Promise<Consumer> {
    return this.bus.consume(
      topic,
      async (batch) => {
        this.handlingSince.set(topic, Date.now());
        await this.handle(topic, batch, handler).finally(() => this.handlingSince.delete(topic));
        this.forOperators?.metrics.count('belay_messages_total', { topic }, batch.length);
      },
      pace,
    );
  }

  /** The topics whose handler has neither finished nor failed in so long. */
  stalled(limitMs: number): string[] {
    return [...this.handlingSince].flatMap(([topic, since]) =>
      Date.now() - since > limitMs ? topic : [],
    );
  }

  private async handle<Name extends Consumable>(
    topic: Name,
    batch: Delivery[],
    handler: MessageHandler<Name>,
  ): Promise<void> {
    const deliveries = new Map<Incoming<unknown>, Delivery>();
    const refused: Refused[] = [];
    for (const delivery of batch) {
      try {
        const message = topic === 'tasks' ? readTask(delivery) : this.read(topic, delivery);
        deliveries.set(message instanceof Promise ? await message : message, delivery);
      } catch (error) {
        if (!(error instanceof BelayError)) throw error;
        refused.push({ delivery, reason: error.message.slice(0, MAX_REASON) });
      }
    }
    const messages = [...deliveries.keys()] as Incoming<Bodies[Name]>[];
    for (const { message, reason } of messages.length > 0 ? await handler(messages) : []) {
      const delivery = deliveries.get(message);
      if (delivery) refused.push({ delivery, message, reason: reason.slice(0, MAX_REASON) });
    }
    if (refused.length === 0) return;
    await this.forOperators?.deadLetters.keep(refused);
    await this.bus.send(refused.map((one) => this.deadLetter(one)));
  }

  /** Only a body in a blob is waited for. */
  private read(topic: Inbox, delivery: Delivery): Incoming<unknown> | Promise<Incoming<unknown>> {
    const envelope = parseLeniently(compiled(Envelope), parseOwn(valueOf(delivery).toString()));
    const { id, tenant, blob } = envelope;
    const { traceparent } = delivery.headers;
    const opened = (whole: Envelope): Incoming<unknown> => {
      const body = parseLeniently(compiled(INBOXES[topic]), bodyOf(whole));
      return { id, tenant, traceparent, body };
    };
    if (!blob) return opened(envelope);
    return this.blobs.get([{ tenant, ...blob }]).then(([text]) => {
      if (!text) throw new BelayError('not_found', `The blob ${blob.hash} is missing.`);
      return opened({ ...envelope, body: parseOwn(text) });
    });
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
    this.forOperators?.metrics.count('belay_dead_letters_total', { topic });
    return { topic: 'dead-letters', key, value, headers: { ...headers, reason, topic, origin } };
  }
}

function bodyOf(envelope: Envelope): unknown {
  try {
    return upgraded<Envelope>(ENVELOPE, envelope).body;
  } catch (error) {
    throw new BelayError('malformed_request', messageOf(error));
  }
}

/** The value of a record. A body that is too large is added to `blobs`. */
function encode(message: Outgoing, blobs: Blob[]): string {
  const text = JSON.stringify(message.body);
  if (message.topic === 'results' || message.topic === 'events') return text;

  const { id, tenant } = message;
  if (text.length <= MAX_INLINE_BODY) {
    return `{"v":${ENVELOPE.format},"id":${JSON.stringify(id)},"tenant":${JSON.stringify(tenant)},"body":${text}}`;
  }
  // It goes when its run is erased.
  const { runId, data } = message.body as { runId?: string; data?: { runId?: string } };
  const owner = runId ?? data?.runId ?? `topic/${message.topic}`;
  const blob = { owner, hash: digest(text) };
  blobs.push({ tenant, ...blob, text });
  return JSON.stringify({ v: ENVELOPE.format, id, tenant, blob } satisfies Envelope);
}

function valueOf({ value }: Delivery): string | Buffer {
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
  const body = parseWith(Task, parseJson(Buffer.from(valueOf(delivery))));
  return {
    id: `task-${digest(delivery.headers[REPLAY_OF] ?? delivery.origin).slice(0, 32)}`,
    tenant: body.tenant ?? DEFAULT_TENANT,
    traceparent: delivery.headers.traceparent,
    body,
  };
}
