import type { Connection } from 'mongoose';
import type { Count, Key, Row, RowQuery, RowWrite, Table } from '../types.ts';
import { groupsOf, mongoDue } from './alarms.ts';
import { bodyUpTo } from './body-up-to.ts';
import { patiently, writeDeadlines } from './deadlines.ts';
import { insertOne, modelOf } from './models.ts';
import { eachWritten, written } from './races.ts';
import { indexBy, type RowDocument, rowSchema } from './schemas.ts';

function idOf({ tenant, id }: Key): string {
  return JSON.stringify([tenant, id]);
}

function toDocument(row: RowWrite<string>): RowDocument {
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
function replacingItsPredecessor(document: RowDocument): object[] {
  const before = document.version - 1;
  const follows = { $eq: [{ $ifNull: ['$version', before] }, before] };
  return [{ $replaceWith: { $cond: [follows, { $literal: document }, { _id: 'lost' }] } }];
}

function toRow({ id, version, position, body }: Row): Row {
  return { id, version, position, body };
}

/** Twice as fast as a regular expression. */
const has = (text: string): object => ({
  $gte: [{ $indexOfBytes: ['$body', { $literal: text }] }, 0],
});

function filterOf(query: RowQuery<string>): object {
  const { tenant, index, anyOf, after, through, text, isReversed } = query;
  const [beyond, upTo] = isReversed ? ['$lt', '$gte'] : ['$gt', '$lte'];
  return {
    tenant,
    [`by.${index}`]: { $in: anyOf },
    position: { $gt: '', ...(after && { [beyond]: after }), ...(through && { [upTo]: through }) },
    ...(text && { $expr: { $or: [{ $and: text.all.map(has) }, { $not: [has(text.orLacks)] }] } }),
  };
}

export function mongoTable<Index extends string>(
  connection: Connection,
  name: string,
  indexes: readonly Index[],
): Table<Index> {
  const open = modelOf(connection, name, rowSchema(indexes));
  const inTime = writeDeadlines();

  return {
    async put(rows) {
      const model = await open();
      const documents = rows.map(toDocument);
      const [only] = documents;
      if (only && documents.length === 1) {
        const options = { upsert: true, updatePipeline: true };
        return written(
          inTime<unknown>((deadline) =>
            only.version === 1
              ? insertOne(model, only, deadline)
              : model.updateOne({ _id: only._id }, replacingItsPredecessor(only), {
                  ...deadline,
                  ...options,
                }),
          ),
        );
      }
      const operations = documents.map((document) => {
        if (document.version === 1) return { insertOne: { document } };
        const filter = { _id: document._id };
        return { updateOne: { filter, update: replacingItsPredecessor(document), upsert: true } };
      });
      // The model's own bulkWrite has no lean form, and would build a document for each new row.
      return eachWritten(rows.length, () =>
        inTime((deadline) =>
          model.collection.bulkWrite(operations as never, { ...deadline, ordered: false }),
        ),
      );
    },

    async get(keys, maxBytes) {
      const ids = keys.map(idOf);
      const fields = { id: 1, version: 1, position: 1, body: bodyUpTo(maxBytes) } as const;
      const model = await open();
      const found = await patiently((deadline) =>
        model.find({ _id: { $in: ids } }, fields, deadline).lean(),
      );
      const rows = new Map(found.map((document) => [document._id, document]));
      return ids.map((id) => rows.get(id)).map((document) => document && toRow(document));
    },

    async find(query) {
      const { isReversed, skip, limit } = query;
      const filter = filterOf(query);
      const sort = { position: isReversed ? -1 : 1 } as const;
      const options = { sort, limit, batchSize: limit + 1, ...(skip && { skip }) };
      const model = await open();
      const found = await patiently((deadline) =>
        model.find(filter, null, { ...deadline, ...options }).lean(),
      );
      return found.map(toRow);
    },

    async count(index, tenant, { after = '', before } = {}) {
      const position = { $gt: after, ...(before !== undefined && { $lt: before }) };
      const field = `by.${index}`;
      const model = await open();
      const hint = indexBy(index);
      // Unlike `$exists`, a range is answered from the index alone.
      const listed = { [field]: { $gte: '' } };
      if (tenant === undefined) {
        const pipeline = [
          { $match: { tenant: { $gte: '' }, ...listed, position } },
          { $group: { _id: { tenant: '$tenant', value: `$${field}` }, rows: { $sum: 1 } } },
          { $project: { _id: 0, tenant: '$_id.tenant', value: '$_id.value', rows: 1 } },
        ];
        return patiently((deadline) => model.aggregate<Count>(pipeline, { ...deadline, hint }));
      }
      // Grouping costs 25 times as much for each row as a plain count, and the values are few.
      const values = (await patiently((deadline) =>
        model.distinct(field, { tenant, ...listed }, deadline),
      )) as string[];
      const counts = values.map(async (value) => {
        const rows = await patiently((deadline) =>
          model.countDocuments({ tenant, [field]: value, position }, { ...deadline, hint }),
        );
        return { tenant, value, rows };
      });
      return (await Promise.all(counts)).filter(({ rows }) => rows > 0);
    },

    async remove(keys) {
      if (keys.length === 0) return;
      const model = await open();
      await inTime((deadline) => model.deleteMany({ _id: { $in: keys.map(idOf) } }, deadline));
    },

    due: mongoDue(open),

    async reschedule(alarms) {
      if (alarms.length === 0) return;
      const groups = groupsOf(alarms, ({ version, dueAt }) => `${version} ${dueAt}`);
      const operations = groups.map((group) => {
        const [{ version, dueAt }] = group;
        const update = dueAt === null ? { $unset: { dueAt: true as const } } : { $set: { dueAt } };
        return { updateMany: { filter: { _id: { $in: group.map(idOf) }, version }, update } };
      });
      const model = await open();
      await patiently((deadline) =>
        model.bulkWrite(operations, { ...deadline, ordered: false, throwOnValidationError: true }),
      );
    },
  };
}
