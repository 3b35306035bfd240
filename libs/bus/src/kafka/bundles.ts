import { snappyCompress, snappyDecompress } from '@platformatic/wasm-utils';
import type { KafkaMessage } from 'kafkajs';
import { pack, type Packable, unpack } from '../packing.ts';

/** The header of a record that holds several messages. Its value is the format. */
const BUNDLE = 'belay-bundle';
const FORMAT = '1';
/** Fewer stay as they are, so that a quiet topic can be read with Kafka's own tools. */
const FEWEST = 8;
/** So that a lag in records still says something of the work that waits. */
const MOST = 100;

/** For the records of one partition. kafkajs is slow for each record, and its checksum for each byte. */
export function bundled(records: Packable[]): Packable[] {
  // A dead letter that is sent again may be a bundle, and readers open only the outermost.
  if (records.length < FEWEST || records.some(({ headers }) => BUNDLE in headers)) return records;
  return Array.from({ length: Math.ceil(records.length / MOST) }, (_, i) => {
    const some = records.slice(i * MOST, (i + 1) * MOST);
    const value = snappyCompress(Buffer.from(pack(some)));
    return { key: some[0]?.key ?? null, value, headers: { [BUNDLE]: FORMAT } };
  });
}

export function plain({ key, value, headers: given = {} }: KafkaMessage): Packable {
  const headers: Record<string, string> = {};
  for (const [name, all] of Object.entries(given)) {
    const last = Array.isArray(all) ? all.at(-1) : all;
    if (last) headers[name] = last.toString();
  }
  return { key: key?.toString() ?? null, value, headers };
}

/** Undefined for a plain record. A bundle that cannot be read counts as one, and so goes aside whole. */
export function unbundled({ value, headers }: Packable): Packable[] | undefined {
  if (headers[BUNDLE] !== FORMAT) return undefined;
  try {
    return unpack(snappyDecompress(value as Buffer).toString());
  } catch {
    return undefined;
  }
}
