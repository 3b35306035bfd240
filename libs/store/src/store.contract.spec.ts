import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { digest, SqliteFile, SqliteStore, Store } from './index.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-store-'));
const database = randomUUID();
afterAll(() => rmSync(folder, { recursive: true }));

const adapters = {
  SQLite: async () => new Store(new SqliteStore(new SqliteFile(join(folder, 'belay.db')))),
  MongoDB: () => Store.onMongo(`${process.env.TEST_MONGO_URL}/${database}`),
};

const AWKWARD = JSON.stringify({ $ref: 'a', 'a.b': {}, '\0': '\ud800', é: '🧗' });
const HUGE = JSON.stringify('é🧗'.repeat(3_500_000));

describe.each(Object.entries(adapters))('the store on %s', (_name, open) => {
  let store, journal, table, tenant;
  const key = (id = 'a') => ({ tenant, id });
  const entry = (version, extra = {}) => ({ ...key(), version, body: `${version}`, ...extra });
  const versions = async (range) => (await journal.read([range]))[0].map(({ version }) => version);
  const dueOf = async (alarms, now) =>
    (await alarms.due(now, 100)).filter((due) => due.tenant === tenant).map(({ id }) => id);

  async function reopen() {
    await store?.close();
    store = await open();
    journal = store.journal('entries');
    table = store.table('things', ['colour', 'size']);
  }
  beforeAll(reopen);
  beforeEach(() => void (tenant = randomUUID()));
  afterAll(() => store.close());

  it('is reachable, and takes empty batches', async () => {
    expect(await store.isReachable()).toBe(true);
    expect([await journal.append([]), await journal.read([])]).toEqual([[], []]);
    expect([await table.put([]), await table.get([])]).toEqual([[], []]);
  });

  it('keeps what it acknowledged when it is opened again', async () => {
    await journal.append([entry(1, { body: AWKWARD })]);
    await table.put([entry(1, { body: AWKWARD })]);
    await reopen();
    expect(await journal.read([{ ...key(), after: 0 }])).toEqual([[{ version: 1, body: AWKWARD }]]);
    expect((await table.get([key()]))[0].body).toBe(AWKWARD);
  });

  it('takes bodies larger than a MongoDB document', async () => {
    const listing = { position: '1', keys: { size: 'huge' } };
    await journal.append([entry(1, { body: HUGE })]);
    await table.put([entry(1, { body: HUGE, listing })]);
    const read = [
      (await journal.read([{ ...key(), after: 0 }]))[0][0],
      (await table.get([key()]))[0],
      (await table.find({ tenant, index: 'size', anyOf: ['huge'], limit: 1 }))[0],
    ];
    expect(read.map(({ body }) => digest(body))).toEqual(Array(3).fill(digest(HUGE)));
  });

  describe('a journal', () => {
    it('refuses a taken version and lets the rest of the batch land', async () => {
      await journal.append([entry(1)]);
      const batch = [entry(1, key('b')), entry(1, { body: '"other"' }), entry(1, key('c'))];
      expect(await journal.append(batch)).toEqual([true, false, true]);
      expect((await journal.read([{ ...key(), after: 0 }]))[0]).toEqual([
        { version: 1, body: '1' },
      ]);
    });

    it('lets one of many racing writers win', async () => {
      const results = await Promise.all(
        Array.from({ length: 20 }, () => journal.append([entry(1)])),
      );
      expect(results.flat().filter(Boolean)).toHaveLength(1);
    });

    it('reads ranges in order of version', async () => {
      await journal.append(Array.from({ length: 12 }, (_, i) => entry(i + 1)));
      expect(await versions({ ...key(), after: 8 })).toEqual([9, 10, 11, 12]);
      expect(await versions({ ...key(), after: 8, limit: 2 })).toEqual([9, 10]);
      const ranges = [12, 11, 0].map((after) => ({ ...key(), after }));
      expect((await journal.read(ranges)).map((found) => found.length)).toEqual([0, 1, 12]);
    });

    it('keeps tenants and look-alike streams apart', async () => {
      await journal.append([entry(1), entry(1, key('a0')), entry(1, key('a"]000000000001'))]);
      expect(await versions({ ...key(), after: 0 })).toEqual([1]);
      expect(await versions({ tenant: 'other', id: 'a', after: 0 })).toEqual([]);
    });

    it('moves and clears alarms, but never those of a later entry', async () => {
      await journal.append([entry(1, { dueAt: 10 }), entry(2), entry(3, { dueAt: 90 })]);
      expect([await dueOf(journal, 9), await dueOf(journal, 10)]).toEqual([[], ['a']]);
      await journal.reschedule([{ ...key(), version: 2, dueAt: 50 }]);
      expect([await dueOf(journal, 49), await dueOf(journal, 50)]).toEqual([[], ['a']]);
      await journal.reschedule([{ ...key(), version: 2, dueAt: null }]);
      expect([await dueOf(journal, 89), await dueOf(journal, 90)]).toEqual([[], ['a']]);
    });
  });

  describe('a table', () => {
    const listed = (id, position, keys, version = 1) =>
      entry(version, { id, listing: { position, keys } });
    const find = async (query) =>
      (await table.find({ tenant, index: 'colour', limit: 10, ...query })).map(({ id }) => id);

    it('replaces a row only from the version before', async () => {
      expect(await table.put([entry(1), entry(1, key('b'))])).toEqual([true, true]);
      expect(await table.put([entry(2), entry(1, key('b'))])).toEqual([true, false]);
      expect(await table.put([entry(2), entry(3, key('b'))])).toEqual([false, false]);
      const rows = await table.get([key('b'), key('none'), key(), { tenant: 'other', id: 'a' }]);
      expect(rows.map((row) => row?.version)).toEqual([1, undefined, 2, undefined]);
    });

    it('lets one of many racing writers win', async () => {
      await table.put([entry(1)]);
      const results = await Promise.all(Array.from({ length: 20 }, () => table.put([entry(2)])));
      expect(results.flat().filter(Boolean)).toHaveLength(1);
    });

    it('finds rows by a declared index, in order and in pages', async () => {
      await table.put([
        listed('c', '3', { colour: 'red' }),
        listed('a', '1', { colour: 'red', size: 'small' }),
        listed('b', '2', { colour: 'blue' }),
        listed('d', '4', { colour: undefined }),
      ]);
      expect(await find({ anyOf: ['red', 'blue'] })).toEqual(['a', 'b', 'c']);
      expect(await find({ anyOf: ['red', 'blue'], after: '1', limit: 1 })).toEqual(['b']);
      expect(await find({ anyOf: ['red'], tenant: 'other' })).toEqual([]);
      await table.put([listed('a', '1', { size: 'small' }, 2)]);
      expect(await find({ anyOf: ['red'] })).toEqual(['c']);
      expect(await find({ index: 'size', anyOf: ['small'] })).toEqual(['a']);
    });

    it('keeps one alarm for a row, which a stale reschedule leaves alone', async () => {
      await table.put([entry(1, { dueAt: 10 })]);
      await table.put([entry(2, { dueAt: 20 })]);
      await table.reschedule([{ ...key(), version: 1, dueAt: null }]);
      expect([await dueOf(table, 19), await dueOf(table, 20)]).toEqual([[], ['a']]);
      await table.reschedule([{ ...key(), version: 2, dueAt: null }]);
      expect(await dueOf(table, 1e15)).toEqual([]);
    });
  });

  it('gives a blob to its own tenant and owner alone', async () => {
    const blob = { tenant, owner: 'run', hash: digest(AWKWARD), text: AWKWARD };
    await store.blobs.put([blob]);
    await store.blobs.put([blob]);
    const refs = [blob, { ...blob, tenant: 'other' }, { ...blob, owner: 'other' }];
    expect(await store.blobs.get(refs)).toEqual([AWKWARD, undefined, undefined]);
  });
});

describe('the SQLite file', () => {
  it('refuses a second runtime', () => {
    const file = new SqliteFile(join(folder, 'locked.db'));
    expect(() => new SqliteFile(join(folder, 'locked.db'))).toThrow(/Another Belay is using/);
    file.close();
  });

  it('fails a commit whole, and keeps its lazy writes for the next one', async () => {
    const file = new SqliteFile(':memory:');
    file.define('CREATE TABLE numbers (n INTEGER UNIQUE)');
    const insert = file.prepare('INSERT INTO numbers VALUES (?)');
    file.writeLazily(() => insert.run(1));
    const twice = [file.write(() => insert.run(2)), file.write(() => insert.run(2))];
    expect((await Promise.allSettled(twice)).map(({ status }) => status)).toEqual([
      'rejected',
      'rejected',
    ]);
    await file.write(() => insert.run(3));
    expect(file.prepare('SELECT n FROM numbers').all()).toEqual([{ n: 1 }, { n: 3 }]);
    file.close();
  });
});
