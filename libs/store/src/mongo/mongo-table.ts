import { type Connection, Schema } from 'mongoose';
import type { Count, Key, Row, RowWrite, Table } from '../types.ts';
import {
  type Alarmed,
  ALARMED_FIELDS,
  alike,
  collectionOf,
  eachWritten,
  HAS_ALARM,
  mongoDue,
  written,
} from './collection.ts';

export type Document = Alarmed & Row & { by?: Record<string, string | undefined> };

function idOf({ tenant, id }: Key): string {
  return JSON.stringify([tenant, id]);
}

function toDocument(row: RowWrite<string>): Document {
  const { tenant, id, version, body, dueAt, listing } = row;
  const position = listing?.position ?? '';
  return {
    _id: idOf(row),
    tenant,
    id,
    version,
    position,
    body,
    dueAt: dueAt ?? undefined,
    by: listing?.keys,
  };
}

/**
 * A filter on `_id` alone needs no plan, which halves an update's cost, so the version is compared here.
 * A bulk write names only the operations that fail, so a wrong version asks for another `_id`.
 */
function replacingItsPredecessor(document: Document): object[] {
  const before = document.version - 1;
  const follows = { $eq: [{ $ifNull: ['$version', before] }, before] };
  return [{ $replaceWith: { $cond: [follows, { $literal: document }, { _id: 'lost' }] } }];
}

function toRow({ id, version, position, body }: Document): Row {
  return { id, version, position, body };
}

export function mongoTable<Index extends string>(
  connection: Connection,
  name: string,
  indexes: readonly Index[],
): Table<Index> {
  const schema = new Schema({ ...ALARMED_FIELDS, position: String, by: Object });
  schema.index({ dueAt: 1 }, { partialFilterExpression: HAS_ALARM });
  for (const field of indexes.map((index) => `by.${index}`)) {
    const partialFilterExpression = { [field]: { $exists: true } };
    schema.index({ tenant: 1, [field]: 1, position: 1 }, { partialFilterExpression });
  }
  const open = collectionOf<Document>(connection, name, schema);

  return {
    async put(rows) {
      const collection = await open();
      const operations = rows.map(toDocument).map((document) => {
        if (document.version === 1) return { insertOne: { document } };
        const filter = { _id: document._id };
        return { updateOne: { filter, update: replacingItsPredecessor(document), upsert: true } };
      });
      const [only] = operations;
      if (only && operations.length === 1) {
        const { insertOne, updateOne } = only;
        const options = { ignoreUndefined: true };
        return written(
          insertOne
            ? collection.insertOne(insertOne.document, options)
            : collection.updateOne(updateOne.filter, updateOne.update, {
                ...options,
                upsert: true,
              }),
        );
      }
      const options = { ordered: false, ignoreUndefined: true };
      return eachWritten(rows.length, () => collection.bulkWrite(operations, options));
    },

    async get(keys) {
      const ids = keys.map(idOf);
      const found = await (await open()).find({ _id: { $in: ids } }).toArray();
      const rows = new Map(found.map((document) => [document._id, document]));
      return ids.map((id) => rows.get(id)).map((document) => document && toRow(document));
    },

    async find({ tenant, index, anyOf, after = '', limit }) {
      const filter = { tenant, [`by.${index}`]: { $in: anyOf }, position: { $gt: after } };
      const options = { sort: { position: 1 as const }, limit, batchSize: limit + 1 };
      return (await (await open()).find(filter, options).toArray()).map(toRow);
    },

    async count(index, tenant, { after = '', before } = {}) {
      const position = { $gt: after, ...(before !== undefined && { $lt: before }) };
      const field = `by.${index}`;
      const collection = await open();
      const hint = { tenant: 1, [field]: 1, position: 1 };
      // Unlike `$exists`, a range is answered from the index alone.
      const listed = { [field]: { $gte: '' } };
      if (tenant === undefined) {
        const pipeline = [
          { $match: { tenant: { $gte: '' }, ...listed, position } },
          { $group: { _id: { tenant: '$tenant', value: `$${field}` }, rows: { $sum: 1 } } },
          { $project: { _id: 0, tenant: '$_id.tenant', value: '$_id.value', rows: 1 } },
        ];
        return collection.aggregate<Count>(pipeline, { hint }).toArray();
      }
      // Grouping costs 25 times as much for each row as a plain count, and the values are few.
      const values = (await collection.distinct(field, { tenant, ...listed })) as string[];
      const counts = values.map(async (value) => {
        const rows = await collection.countDocuments(
          { tenant, [field]: value, position },
          { hint },
        );
        return { tenant, value, rows };
      });
      return (await Promise.all(counts)).filter(({ rows }) => rows > 0);
    },

    async remove(keys) {
      if (keys.length > 0) await (await open()).deleteMany({ _id: { $in: keys.map(idOf) } });
    },

    due: mongoDue(open),

    async reschedule(alarms) {
      if (alarms.length === 0) return;
      const groups = alike(alarms, ({ version, dueAt }) => `${version} ${dueAt}`);
      const operations = groups.map((group) => {
        const [{ version, dueAt }] = group;
        const update = dueAt === null ? { $unset: { dueAt: true as const } } : { $set: { dueAt } };
        return { updateMany: { filter: { _id: { $in: group.map(idOf) }, version }, update } };
      });
      await (await open()).bulkWrite(operations, { ordered: false });
    },
  };
}
