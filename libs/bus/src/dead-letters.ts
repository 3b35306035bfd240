import {
  BelayError,
  type DeadLetter,
  type ListQuery,
  type Page,
  toPage,
  upgraded,
  type WholeDeadLetter,
} from '@belay/messages';
import { digest, type Key, newestFirstAt, NO_TENANT, type Store, type Table } from '@belay/store';
import type { BusRecord, Delivery } from './bus.ts';

const FORMAT = { name: 'dead_letters', format: 1 };
const KEPT_MS = 14 * 24 * 3_600_000;
const PREVIEW_BYTES = 1000;
const EXPIRED_AT_ONCE = 1000;

/** Names the first delivery, so that a task without an id starts one run however often it is replayed. */
export const REPLAY_OF = 'belay-replay-of';

interface Letter extends Omit<Delivery, 'value'> {
  id: string;
  at: number;
  reason: string;
  /** Null for a message without a value. */
  bytes: number | null;
  preview: string;
}

const keyOf = (id: string): Key => ({ tenant: NO_TENANT, id });
const ownerOf = (id: string) => ({ tenant: NO_TENANT, owner: `dead-letter/${id}`, hash: 'value' });

function viewOf({ id, topic, key, origin, reason, at, bytes, preview }: Letter): DeadLetter {
  const time = new Date(at).toISOString();
  return { id, topic, key, origin, reason, at: time, bytes: bytes ?? 0, preview };
}

/** What went to the dead-letter topic, where an operator can find it. Every service adds to it. */
export class DeadLetters {
  private readonly table: Table<'all'>;

  constructor(
    private readonly store: Store,
    private readonly now: () => number,
  ) {
    this.table = store.table(FORMAT.name, ['all']);
  }

  async keep(refused: { delivery: Delivery; reason: string }[]): Promise<void> {
    const at = this.now();
    const made = refused.map(({ delivery: { value: given, ...rest }, reason }) => {
      const value = given === null ? null : Buffer.from(given);
      const id = `dead_${digest(rest.origin).slice(0, 24)}`;
      const preview = value?.subarray(0, PREVIEW_BYTES).toString() ?? '';
      const letter: Letter = { ...rest, id, at, reason, bytes: value?.length ?? null, preview };
      const body = JSON.stringify({ v: FORMAT.format, ...letter });
      const listing = { position: newestFirstAt(at, id), keys: { all: 'all' } };
      return {
        blob: { ...ownerOf(id), text: value?.toString('base64') ?? '' },
        row: { ...keyOf(id), version: 1, body, dueAt: at + KEPT_MS, listing },
      };
    });
    await this.store.blobs.put(made.map(({ blob }) => blob));
    await this.table.put(made.map(({ row }) => row));
  }

  /** Newest first. */
  async list({ after, limit }: ListQuery): Promise<Page<DeadLetter>> {
    const where = { tenant: NO_TENANT, index: 'all' as const, anyOf: ['all'] };
    const rows = await this.table.find({ ...where, after, limit: limit + 1 });
    const { items, next } = toPage(rows, limit, ({ position }) => position);
    return { items: items.map(({ body }) => viewOf(upgraded(FORMAT, JSON.parse(body)))), next };
  }

  async get(id: string): Promise<WholeDeadLetter> {
    return { ...viewOf(await this.read(id)), base64: await this.base64Of(id) };
  }

  /** One that is refused again comes back under a new id. */
  async replay(id: string, send: (records: BusRecord[]) => Promise<void>): Promise<DeadLetter> {
    const letter = await this.read(id);
    const { topic, key, headers, origin, bytes } = letter;
    const text = await this.base64Of(id);
    const value = bytes === null ? null : Buffer.from(text, 'base64');
    await send([{ topic, key, value, headers: { [REPLAY_OF]: origin, ...headers } }]);
    await this.remove([id]);
    return viewOf(letter);
  }

  async discard(id: string): Promise<DeadLetter> {
    const letter = await this.read(id);
    await this.remove([id]);
    return viewOf(letter);
  }

  async expire(): Promise<void> {
    for (let due; (due = await this.table.due(this.now(), EXPIRED_AT_ONCE)).length > 0;)
      await this.remove(due.map(({ id }) => id));
  }

  private async read(id: string): Promise<Letter> {
    const [row] = await this.table.get([keyOf(id)]);
    if (!row) throw missing();
    return upgraded(FORMAT, JSON.parse(row.body));
  }

  private async base64Of(id: string): Promise<string> {
    const [text] = await this.store.blobs.get([ownerOf(id)]);
    if (text === undefined) throw missing();
    return text;
  }

  private async remove(ids: string[]): Promise<void> {
    await this.store.blobs.remove(ids.map(ownerOf));
    await this.table.remove(ids.map(keyOf));
  }
}

const missing = (): BelayError =>
  new BelayError('not_found', 'There is no such dead letter. GET /v1/dead-letters lists them.');
