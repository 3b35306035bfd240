import type { Connection } from 'mongoose';
import type { Alarm, Journal, JournalRange, Key, StreamEnd, Versioned } from '../types.ts';
import { groupsOf, mongoDue } from './alarms.ts';
import { bodyUpTo } from './body-up-to.ts';
import { patiently, writeDeadlines } from './deadlines.ts';
import { insertOne, modelOf } from './models.ts';
import { eachWritten, written } from './races.ts';
import { type EntryDocument, entrySchema, HAS_ALARM } from './schemas.ts';

const LAST_VERSION = 999_999_999_999;
const VERSION_DIGITS = 12;
const SHORT_READ = 12;

function idOf({ tenant, id }: Key, version: number): string {
  return `${JSON.stringify([tenant, id])}${String(version).padStart(VERSION_DIGITS, '0')}`;
}

export function mongoJournal(connection: Connection, name: string): Journal {
  const open = modelOf(connection, name, entrySchema());
  const inTime = writeDeadlines();

  async function readRange(
    { after, limit, ...key }: JournalRange,
    maxBytes?: number,
  ): Promise<Versioned[]> {
    const _id = { $gt: idOf(key, after), $lte: idOf(key, LAST_VERSION) };
    const model = await open();
    return patiently((deadline) =>
      model
        .find(
          { _id },
          { _id: 0, version: 1, body: bodyUpTo(maxBytes) },
          { ...deadline, sort: { _id: 1 }, limit },
        )
        .lean(),
    );
  }

  /** Versions have no gaps, so the next few of many streams can be asked for by their ids. */
  async function readAhead(
    ranges: JournalRange[],
    count: number,
    maxBytes?: number,
  ): Promise<Versioned[][]> {
    const wanted = ranges.map((range) =>
      Array.from({ length: Math.min(count, range.limit ?? count) }, (_, i) =>
        idOf(range, range.after + i + 1),
      ),
    );
    const model = await open();
    const found = await patiently((deadline) =>
      model
        .find({ _id: { $in: wanted.flat() } }, { version: 1, body: bodyUpTo(maxBytes) }, deadline)
        .lean(),
    );
    const entries = new Map(found.map(({ _id, version, body }) => [_id, { version, body }]));
    return wanted.map((ids) => {
      // An entry that lands during the query may be found while the one before it was not.
      const gap = ids.findIndex((id) => !entries.has(id));
      return ids
        .slice(0, gap < 0 ? count : gap)
        .map((id) => ({ ...(entries.get(id) as Versioned) }));
    });
  }

  return {
    async append(entries) {
      const model = await open();
      const documents = entries.map((entry): EntryDocument => {
        const { tenant, id, version, body, dueAt } = entry;
        const document = { _id: idOf(entry, version), tenant, id, version, body };
        return typeof dueAt === 'number' ? { ...document, dueAt } : document;
      });
      if (documents.length === 1)
        return written(
          inTime((deadline) => insertOne(model, documents[0] as EntryDocument, deadline)),
        );
      return eachWritten(entries.length, () =>
        inTime((deadline) =>
          model.insertMany(documents, { ...deadline, ordered: false, lean: true }),
        ),
      );
    },

    async read(ranges, maxBytes) {
      if (ranges.length <= 1) return Promise.all(ranges.map((range) => readRange(range, maxBytes)));
      // Most reads only confirm that a cached stream has not grown, and most of the others are short.
      const next = await readAhead(ranges, 1, maxBytes);
      const grown = ranges.filter((_range, i) => next[i]?.length === 1);
      const ahead = grown.length > 0 ? await readAhead(grown, SHORT_READ, maxBytes) : [];
      const results = new Map<JournalRange, Versioned[]>();
      const reads = grown.map(async (range, i) => {
        const entries = ahead[i] ?? [];
        results.set(
          range,
          entries.length < SHORT_READ ? entries : await readRange(range, maxBytes),
        );
      });
      await Promise.all(reads);
      return ranges.map((range) => results.get(range) ?? []);
    },

    async ends(after, limit) {
      const model = await open();
      const filter = after ? { _id: { $lt: idOf(after, 0) } } : {};
      // The index alone answers it, and a stream's last entry comes first.
      const found = await patiently((deadline) =>
        model.find(filter, { _id: 1 }, { ...deadline, sort: { _id: -1 }, limit }).lean(),
      );
      const ends = new Map<string, StreamEnd>();
      for (const { _id } of found) {
        const stream = _id.slice(0, -VERSION_DIGITS);
        if (ends.has(stream)) continue;
        const [tenant, id] = JSON.parse(stream) as [string, string];
        ends.set(stream, { tenant, id, version: Number(_id.slice(-VERSION_DIGITS)) });
      }
      return [...ends.values()];
    },

    async overwrite(ranges) {
      if (ranges.length === 0) return;
      const operations = ranges.map(({ after, limit, body, ...key }) => {
        const last = limit ? after + limit : LAST_VERSION;
        const filter = { _id: { $gt: idOf(key, after), $lte: idOf(key, last) } };
        if (body === null) return { deleteMany: { filter } };
        const update = { $set: { body }, $unset: { dueAt: true as const } };
        return { updateMany: { filter, update } };
      });
      const model = await open();
      await patiently((deadline) => model.bulkWrite(operations, { ...deadline, ordered: true }));
    },

    due: mongoDue(open),

    async reschedule(alarms) {
      if (alarms.length === 0) return;
      const kept = alarms.filter(({ dueAt }) => dueAt !== null);
      const sets = groupsOf(kept, ({ dueAt }) => Number(dueAt)).map((group) => ({
        updateMany: {
          filter: { _id: { $in: group.map((alarm) => idOf(alarm, alarm.version)) } },
          update: { $set: { dueAt: Number(group[0].dueAt) } },
        },
      }));
      const endOf = ({ version, dueAt }: Alarm): number => (dueAt === null ? version + 1 : version);
      const clears = groupsOf(alarms, (alarm) => `${endOf(alarm)} ${alarm.tenant}`).map(
        (group) => ({
          updateMany: {
            filter: {
              tenant: group[0].tenant,
              id: { $in: group.map(({ id }) => id) },
              version: { $lt: endOf(group[0]) },
              ...HAS_ALARM,
            },
            update: { $unset: { dueAt: true as const } },
            hint: 'alarms',
          },
        }),
      );
      // In this order, a crash in between leaves two alarms rather than none.
      await patiently(async (deadline) =>
        (await open()).bulkWrite([...sets, ...clears], { ...deadline, ordered: true }),
      );
    },
  };
}
