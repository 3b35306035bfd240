import {
  BelayError,
  type ListQuery,
  messageOf,
  type Page,
  type ParkedRecord,
  toPage,
  upgraded,
} from '@belay/messages';
import { digest, type Key, NO_TENANT, positionAt, type Store, type Table } from '@belay/store';
import type { Log } from '@belay/telemetry';

const FORMAT = { name: 'parked', format: 1 };
const [SOONEST_RETRY_MS, LATEST_RETRY_MS] = [5000, 300_000];
const RETRIES_AT_ONCE = 500;
const MAX_REASON = 500;

type Subject = Pick<ParkedRecord, 'tenant' | 'kind' | 'recordId'>;
type Entry = Subject & { reason: string; since: number; retryAt: number };

const keyOf = (id: string): Key => ({ tenant: NO_TENANT, id });
const idOf = ({ tenant, kind, recordId }: Subject): string =>
  `parked_${digest(JSON.stringify([tenant, kind, recordId])).slice(0, 24)}`;
const entryOf = (body: string): Entry => upgraded<{ entry: Entry }>(FORMAT, JSON.parse(body)).entry;

function viewOf({ since, retryAt, ...entry }: Entry): ParkedRecord {
  const timeOf = (ms: number): string => new Date(ms).toISOString();
  return { id: idOf(entry), ...entry, since: timeOf(since), retryAt: timeOf(retryAt) };
}

/** To its caller it is an outage of one record: nothing was decided, and the same request may work later. */
export class ParkedError extends BelayError {
  constructor({ kind, recordId }: Subject) {
    super(
      'unavailable',
      `The record "${recordId}" of ${kind} is parked. An operator sees why with "belay parked".`,
    );
  }
}

/** The list of records that cannot be read or decided. Every service adds to it, and tries its own again. */
export class Parked {
  private readonly table: Table<'kind'>;

  constructor(
    store: Store,
    private readonly now: () => number,
    private readonly log: Log,
  ) {
    this.table = store.table(FORMAT.name, ['kind']);
  }

  /** The pauses between its tries double. */
  async add(subject: Subject, err: unknown): Promise<void> {
    const [row] = await this.table.get([keyOf(idOf(subject))]);
    const now = this.now();
    const { since = now, retryAt: planned = now } = row ? entryOf(row.body) : {};
    if (planned > now) return;
    if (!row) this.log.error({ err, ...subject }, 'a record is parked');
    const retryAt = now + Math.min(Math.max(now - since, SOONEST_RETRY_MS), LATEST_RETRY_MS);
    const reason = messageOf(err).slice(0, MAX_REASON);
    await this.put({ ...subject, reason, since, retryAt }, row?.version);
  }

  remove(subject: Subject): Promise<void> {
    return this.table.remove([keyOf(idOf(subject))]);
  }

  /** Oldest first. */
  async list({ after, limit }: ListQuery): Promise<Page<ParkedRecord>> {
    const anyOf = (await this.counts()).map(([kind]) => kind);
    const rows = await this.table.find({
      tenant: NO_TENANT,
      index: 'kind',
      anyOf,
      after,
      limit: limit + 1,
    });
    const { items, next } = toPage(rows, limit, ({ position }) => position);
    return { items: items.map(({ body }) => viewOf(entryOf(body))), next };
  }

  async counts(): Promise<[kind: string, records: number][]> {
    return (await this.table.count('kind', NO_TENANT)).map(({ value, rows }) => [value, rows]);
  }

  /** Brings its next try forward. */
  async retry(id: string): Promise<ParkedRecord> {
    const [row] = await this.table.get([keyOf(id)]);
    if (!row)
      throw new BelayError('not_found', 'No such record is parked. GET /v1/parked lists them.');
    const entry = { ...entryOf(row.body), retryAt: this.now() };
    return (await this.put(entry, row.version)) ? viewOf(entry) : this.retry(id);
  }

  /** `tickers` has, for each kind that this process hosts, a try that says whether it worked. */
  async retryDue(tickers: Map<string, (key: Key) => Promise<boolean>>): Promise<void> {
    const due = await this.table.due(this.now(), RETRIES_AT_ONCE);
    const rows = due.length > 0 ? await this.table.get(due) : [];
    const tries = rows.map(async (row) => {
      const entry = row && entryOf(row.body);
      if (entry && (await tickers.get(entry.kind)?.({ tenant: entry.tenant, id: entry.recordId })))
        await this.remove(entry);
    });
    await Promise.all(tries);
  }

  private async put(entry: Entry, before = 0): Promise<boolean | undefined> {
    const id = idOf(entry);
    const [landed] = await this.table.put([
      {
        ...keyOf(id),
        version: before + 1,
        body: JSON.stringify({ v: FORMAT.format, entry }),
        // A topic's messages have an alarm of their own.
        dueAt: entry.kind === 'topic' ? null : entry.retryAt,
        listing: { position: positionAt(entry.since, id), keys: { kind: entry.kind } },
      },
    ]);
    return landed;
  }
}
