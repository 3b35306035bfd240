import {
  BelayError,
  compiled,
  DEFAULT_TENANT,
  ENVELOPE,
  Envelope,
  INBOXES,
  messageOf,
  parseJson,
  parseLeniently,
  parseWith,
  Task,
  upgraded,
} from '@belay/messages';
import type { Inbox } from '@belay/messages';
import { type Blob, type Blobs, digest } from '@belay/store';
import type { Delivery } from './bus.ts';
import { REPLAY_OF } from './dead-letters.ts';
import type { Incoming, Outgoing } from './message.ts';

/** In characters. At three bytes each, this stays under Kafka's usual limit of 1 MB. */
const MAX_INLINE_BODY = 300_000;
const SIZE_IF_UNKNOWN = 4_000_000;

export type Consumable = Inbox | 'tasks';

/** A delivery whose body may still lie in a blob. */
export interface Sealed {
  delivery: Delivery;
  tenant: string;
  id: string;
  /** In characters, with the blob's. */
  size: number;
  isLarge: boolean;
  yieldsTo?: string;
  /** Only a body in a blob is waited for. */
  open(): Incoming<unknown> | Promise<Incoming<unknown>>;
}

/** It and `open` throw a BelayError for what cannot be read. */
export function sealedOf(topic: Consumable, delivery: Delivery, blobs: Blobs): Sealed {
  const value = valueOf(delivery);
  if (topic === 'tasks') {
    const task = readTask(delivery);
    return {
      delivery,
      tenant: task.tenant,
      id: task.id,
      size: value.length,
      isLarge: false,
      open: () => task,
    };
  }
  const envelope = parseLeniently(compiled(Envelope), parseOwn(value.toString()));
  const { id, tenant, blob, yieldsTo, loads = 0 } = envelope;
  const { traceparent } = delivery.headers;
  const opened = (whole: Envelope): Incoming<unknown> => {
    const body = parseLeniently(compiled(INBOXES[topic]), bodyOf(whole));
    return { id, tenant, traceparent, body };
  };
  if (!blob)
    return {
      delivery,
      tenant,
      id,
      size: value.length + loads,
      isLarge: loads > 0,
      yieldsTo,
      open: () => opened(envelope),
    };
  const { owner, hash, size = SIZE_IF_UNKNOWN } = blob;
  async function open(): Promise<Incoming<unknown>> {
    const [text] = await blobs.get([{ tenant, owner, hash }]);
    if (!text) throw new BelayError('not_found', `The blob ${hash} is missing.`);
    return opened({ ...envelope, body: parseOwn(text) });
  }
  return { delivery, tenant, id, size: size + loads, isLarge: true, open };
}

function bodyOf(envelope: Envelope): unknown {
  try {
    return upgraded<Envelope>(ENVELOPE, envelope).body;
  } catch (error) {
    throw new BelayError('malformed_request', messageOf(error));
  }
}

/** The value of a record. A body that is too large is added to `blobs`. */
export function encode(message: Outgoing, blobs: Blob[]): string {
  const text = JSON.stringify(message.body);
  if (message.topic === 'results' || message.topic === 'events') return text;

  const { id, tenant, yieldsTo, loads } = message;
  const head = { v: ENVELOPE.format, id, tenant, yieldsTo, loads };
  if (yieldsTo || text.length <= MAX_INLINE_BODY)
    return `${JSON.stringify(head).slice(0, -1)},"body":${text}}`;
  // It goes when its run is erased.
  const { runId, data } = message.body as { runId?: string; data?: { runId?: string } };
  const owner = runId ?? data?.runId ?? `topic/${message.topic}`;
  const blob = { owner, hash: digest(text) };
  blobs.push({ tenant, ...blob, text });
  return JSON.stringify({ ...head, blob: { ...blob, size: text.length } } satisfies Envelope);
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
