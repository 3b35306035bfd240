import { INBOXES } from '@belay/messages';
import { snappyDecompress } from '@platformatic/wasm-utils';
import type { Batch, KafkaMessage } from 'kafkajs';
import type { Delivery, Topic } from '../bus.ts';
import { type Packable, unpack } from '../packing.ts';

function plain({ key, value, headers: given = {} }: KafkaMessage): Packable {
  const headers: Record<string, string> = {};
  for (const [name, all] of Object.entries(given)) {
    const last = Array.isArray(all) ? all.at(-1) : all;
    if (last) headers[name] = last.toString();
  }
  return { key: key?.toString() ?? null, value, headers };
}

/** In format 1 a record could hold many messages. One that cannot be opened goes aside whole. */
function unbundled({ value, headers }: Packable): Packable[] | undefined {
  if (headers['belay-bundle'] !== '1') return undefined;
  try {
    return unpack(snappyDecompress(value as Buffer).toString());
  } catch {
    return undefined;
  }
}

export function deliveriesOf(topic: Topic, batch: Batch, message: KafkaMessage): Delivery[] {
  const origin = `${batch.topic}/${batch.partition}/${message.offset}/${message.timestamp}`;
  const record = plain(message);
  const held = topic in INBOXES ? unbundled(record) : undefined;
  if (!held) return [{ topic, ...record, origin }];
  return held.map((one, i) => ({ topic, ...one, origin: `${origin}/${i}` }));
}
