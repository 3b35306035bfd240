import type { SqliteFile } from '@belay/store';
import type { Delivery, Topic } from '../bus.ts';
import { pack, type Packable, unpack } from '../packing.ts';

/** As long as Kafka keeps a message by default. */
const UNREAD_RETENTION_MS = 7 * 24 * 3_600_000;

/** The records of one send to one topic. They are stored, and acknowledged, as one row. */
export interface Parcel {
  id: number;
  topic: Topic;
  sentAt: number;
  records: Packable[];
  /** Says whether that spared its row. */
  withdraw?(): boolean;
}

export function deliveriesOf({ id, topic, sentAt, records }: Parcel): Delivery[] {
  return records.map(({ key, headers, value }, i) => ({
    topic,
    key,
    headers,
    value,
    origin: `${topic}/${id}/${i}/${sentAt}`,
  }));
}

export class Parcels {
  private readonly statements;
  private lastId: number;

  constructor(private readonly file: SqliteFile) {
    file.define(`
      CREATE TABLE IF NOT EXISTS bus_v1 (
        id INTEGER PRIMARY KEY, topic TEXT NOT NULL, sent_at INTEGER NOT NULL, records TEXT NOT NULL);
      CREATE INDEX IF NOT EXISTS bus_v1_topic ON bus_v1 (topic)`);
    this.statements = {
      insert: file.prepareStep('INSERT INTO bus_v1 VALUES (?, ?, ?, ?)'),
      select: file.prepare('SELECT id, sent_at, records FROM bus_v1 WHERE topic = ? ORDER BY id'),
      remove: file.prepareStep('DELETE FROM bus_v1 WHERE id IN (SELECT value FROM json_each(?))'),
      prune: file.prepareStep(
        "DELETE FROM bus_v1 WHERE topic IN ('results', 'events', 'dead-letters') AND sent_at < ?",
      ),
    };
    file.flush();
    const last = file.prepare('SELECT max(id) AS id FROM bus_v1').get() as { id: number | null };
    this.lastId = last.id ?? 0;
  }

  add(topic: Topic, records: Packable[]): Parcel {
    const parcel: Parcel = { id: ++this.lastId, topic, sentAt: Date.now(), records };
    const text = pack(records);
    parcel.withdraw = this.file.writeLazily(
      this.statements.insert(parcel.id, topic, parcel.sentAt, text),
    );
    return parcel;
  }

  backlog(topic: Topic): Parcel[] {
    this.file.flush();
    const rows = this.statements.select.all(topic) as {
      id: number;
      sent_at: number;
      records: string;
    }[];
    return rows.map((row) => ({
      id: row.id,
      topic,
      sentAt: row.sent_at,
      records: unpack(row.records),
    }));
  }

  remove(parcels: Parcel[]): void {
    const ids = parcels.filter((parcel) => !parcel.withdraw?.()).map(({ id }) => id);
    if (ids.length > 0) this.file.writeLazily(this.statements.remove(JSON.stringify(ids)));
  }

  /** Drops old messages of the topics that no service consumes. */
  prune(): void {
    this.file.writeLazily(this.statements.prune(Date.now() - UNREAD_RETENTION_MS));
  }
}
