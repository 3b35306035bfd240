import mongoose, { type Connection, type Schema } from 'mongoose';
import type { Alarms, Due, Key } from '../types.ts';

/** A duplicate key, and a change of `_id`. */
const LOST_RACE: unknown[] = [11000, 66];

export type Collection<Document extends mongoose.mongo.Document> = () => Promise<
  mongoose.mongo.Collection<Document>
>;

export interface Alarmed extends Key {
  _id: string;
  version: number;
  dueAt?: number;
}

export const ALARMED_FIELDS = {
  _id: String,
  tenant: String,
  id: String,
  version: Number,
  dueAt: Number,
  body: String,
};
export const HAS_ALARM = { dueAt: { $exists: true } };

/**
 * Gives the model's collection once its indexes stand. Documents are flat and built here, so
 * batches skip mongoose's casting, which would cost more than the write.
 */
export function collectionOf<Document extends mongoose.mongo.Document>(
  connection: Connection,
  name: string,
  schema: Schema,
): Collection<Document> {
  const model = connection.models[name] ?? connection.model(name, schema, name);
  const collection = connection.getClient().db(connection.name).collection<Document>(name);
  let indexed: Promise<unknown> | undefined;
  return async () => {
    await (indexed ??= model.createIndexes().catch((error: unknown) => {
      indexed = undefined;
      throw error;
    }));
    return collection;
  };
}

/** Runs an unordered bulk write, and says of each operation whether it won its race. */
export async function eachWritten(
  count: number,
  write: () => Promise<unknown>,
): Promise<boolean[]> {
  const landed = Array<boolean>(count).fill(true);
  try {
    if (count > 0) await write();
  } catch (error) {
    if (!(error instanceof mongoose.mongo.MongoBulkWriteError)) throw error;
    const refusals = [error.writeErrors].flat();
    const areRaces = [error, ...refusals].every(({ code }) => LOST_RACE.includes(code));
    // A broken connection or an unmet write concern comes in the same class, with no known result.
    if (!areRaces || error.result.getWriteConcernError()) throw error;
    for (const { index } of refusals) landed[index] = false;
  }
  return landed;
}

/** Says whether a single write won its race. The driver spends less on it than on a bulk of one. */
export async function written(write: Promise<unknown>): Promise<[boolean]> {
  try {
    await write;
    return [true];
  } catch (error) {
    const { MongoServerError, MongoWriteConcernError } = mongoose.mongo;
    const isRefusal =
      error instanceof MongoServerError && !(error instanceof MongoWriteConcernError);
    if (isRefusal && LOST_RACE.includes(error.code)) return [false];
    throw error;
  }
}

export function mongoDue<Document extends Alarmed>(open: Collection<Document>): Alarms['due'] {
  return async (now, limit) =>
    (await (open as unknown as Collection<Alarmed>)())
      .find({ dueAt: { $lte: now } }, { sort: { dueAt: 1 }, limit })
      .project<Due>({ _id: 0, tenant: 1, id: 1, dueAt: 1 })
      .toArray();
}

/** MongoDB plans each operation of a bulk write, so one for many documents costs a third. */
export function alike<Item>(
  items: Item[],
  keyOf: (item: Item) => string | number,
): [Item, ...Item[]][] {
  const groups = new Map<string | number, [Item, ...Item[]]>();
  for (const item of items)
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()];
}
