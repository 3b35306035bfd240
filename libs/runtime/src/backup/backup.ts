import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { TENANTS } from '@belay/access';
import { ConfigError, dataFileOf } from '@belay/config';
import { DEFAULT_TENANT } from '@belay/messages';
import { type Item, load, sqliteItems, SqliteStore, Store } from '@belay/store';
import { connectMongo, openDataFile } from '../stores.ts';
import { type BackupSummary, checkBackup, readBackup, writeBackup } from './backup-file.ts';
import { refuseUnfinishedRestore, whileRestoring } from './unfinished-restore.ts';

export type StorePlace = { dataFolder: string } | { mongoUrl: string };

interface Opened {
  store: Store;
  items(only?: string): AsyncGenerator<Item>;
}

const SNAPSHOT_TOO_OLD = 239;

async function isEmpty(items: AsyncGenerator<Item>): Promise<boolean> {
  const { done = false } = await items.next();
  await items.return(undefined);
  return done;
}

const holdsNothing = (): ConfigError =>
  new ConfigError('The store holds nothing. Check --data or BELAY_MONGO_URL.');

async function requireContent(items: AsyncGenerator<Item> | false): Promise<void> {
  if (!items || (await isEmpty(items))) throw holdsNothing();
}

/** Belay may go on running, but for a standalone MongoDB, which needs the word that it `isStopped`. */
export async function backUp(
  place: StorePlace,
  path: string,
  isStopped = false,
): Promise<BackupSummary> {
  if (existsSync(path)) throw new ConfigError(`${path} exists. Choose another name.`);
  if (!existsSync(dirname(path)))
    throw new ConfigError(`There is no folder ${dirname(path)}. Make it, or choose another.`);
  if ('dataFolder' in place) {
    const dataFile = dataFileOf(place.dataFolder);
    await requireContent(existsSync(dataFile) && sqliteItems(dataFile));
    return writeBackup(path, sqliteItems(dataFile));
  }
  const mongo = await connectMongo(place.mongoUrl);
  try {
    if (!isStopped && !(await mongo.hasSnapshots()))
      throw new ConfigError(
        'A standalone MongoDB cannot be read as of one moment. Make it a replica set, or stop every service and add --stopped.',
      );
    await requireContent(mongo.items());
    return await writeBackup(path, mongo.items());
  } catch (error) {
    if ((error as { code?: unknown }).code !== SNAPSHOT_TOO_OLD) throw error;
    throw new ConfigError(
      "The backup took longer than MongoDB keeps a snapshot. Raise its minSnapshotHistoryWindowInSeconds, or use the database's own backups.",
    );
  } finally {
    await mongo.close();
  }
}

async function withStore<Result>(
  place: StorePlace,
  work: (opened: Opened) => Promise<Result>,
): Promise<Result> {
  let opened: Opened;
  if ('dataFolder' in place) {
    const store = new Store(new SqliteStore(openDataFile(place.dataFolder)));
    opened = { store, items: (only) => sqliteItems(dataFileOf(place.dataFolder), only) };
  } else {
    const mongo = await connectMongo(place.mongoUrl);
    opened = { store: new Store(mongo), items: (only) => mongo.items(only) };
  }
  return work(opened).finally(() => opened.store.close());
}

async function pauseAll({ store, items }: Opened, backupAt: string | null): Promise<string[]> {
  const { markRestored } = await import('@belay/gateway');
  const tenants = [DEFAULT_TENANT];
  for await (const item of items(TENANTS.name)) if ('row' in item) tenants.push(item.row.tenant);
  for (const tenant of tenants) await markRestored(store, tenant, backupAt, Date.now());
  return tenants;
}

export async function restore(
  place: StorePlace,
  path: string,
): Promise<BackupSummary & { paused: string[] }> {
  const summary = await checkBackup(path);
  return withStore(place, async (opened) => {
    if (!(await isEmpty(opened.items())))
      throw new ConfigError(
        'The store is not empty. Restore into a new --data folder, or name a new database in BELAY_MONGO_URL.',
      );
    let paused: string[] = [];
    await whileRestoring(opened.store, async () => {
      await load(opened.store, readBackup(path));
      paused = await pauseAll(opened, summary.at);
    });
    return { ...summary, paused };
  });
}

/** For a store that other tools have put back. */
export async function restoreInPlace(place: StorePlace): Promise<{ paused: string[] }> {
  // Opening a mistyped folder would make it.
  if ('dataFolder' in place && !existsSync(dataFileOf(place.dataFolder))) throw holdsNothing();
  return withStore(place, async (opened) => {
    await requireContent(opened.items());
    await refuseUnfinishedRestore(opened.store);
    return { paused: await pauseAll(opened, null) };
  });
}
