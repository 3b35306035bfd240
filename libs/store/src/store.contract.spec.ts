import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { digest, openMongo, SqliteFile, SqliteStore, Store } from './index.ts';
import { MemoryStore } from './simulation/memory-store.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-store-'));
const database = randomUUID();
afterAll(() => rmSync(folder, { recursive: true }));

const memory = new MemoryStore();
const adapters = {
  SQLite: async () => new Store(new SqliteStore(new SqliteFile(join(folder, 'belay.db')))),
  MongoDB: async () => new Store(await openMongo(`${process.env.TEST_MONGO_URL}/${database}`)),
  memory: async () => new Store(memory),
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

  it("pages through every tenant's streams, each once with its last version", async () => {
    const walked = store.journal('walked');
    const ends = [
      ['u', 'a', 1],
      ['t', 'c', 5],
      ['t', 'b', 1],
      ['t', 'a', 12],
    ].map(([tenant, id, version]) => ({ tenant, id, version }));
    await walked.append(
      ends.flatMap((end) =>
        Array.from({ length: end.version }, (_, i) => ({ ...end, version: i + 1, body: '1' })),
      ),
    );
    const found = [];
    for (let page; (page = await walked.ends(found.at(-1), 3)).length > 0;) found.push(...page);
    expect(found).toEqual(ends);
  });

  it('keeps what it acknowledged when it is opened again', async () => {
    await journal.append([entry(1, { body: AWKWARD })]);
    await table.put([entry(1, { body: AWKWARD })]);
    await reopen();
    expect(await journal.read([{ ...key(), after: 0 }])).toEqual([[{ version: 1, body: AWKWARD }]]);
    expect((await table.get([key()]))[0].body).toBe(AWKWARD);
  });

  it('overwrites and removes the entries of one stream alone', async () => {
    const other = entry(1, { id: 'ab', dueAt: 5 });
    await journal.append([1, 2, 3].map((version) => entry(version, { dueAt: 5 })).concat(other));
    await journal.overwrite([
      { ...key(), after: 0, limit: 1, body: '"first"' },
      { ...key(), after: 1, body: '"rest"' },
    ]);
    const bodies = async () =>
      (await journal.read([{ ...key(), after: 0 }]))[0].map(({ body }) => JSON.parse(body));
    expect([await bodies(), await dueOf(journal, 9)]).toEqual([['first', 'rest', 'rest'], ['ab']]);
    await journal.overwrite([{ ...key(), after: 1, body: null }]);
    expect([await bodies(), await versions({ ...key('ab'), after: 0 })]).toEqual([['first'], [1]]);
  });

  it('replaces single entries, and their large bodies', async () => {
    const large = (letter) => JSON.stringify(letter.repeat(4_000_001));
    const bodies = [large('a'), '"b"', large('c')];
    await journal.append(bodies.map((body, i) => entry(i + 1, { body })));
    await journal.replace(key(), [
      { version: 1, body: '"small"' },
      { version: 3, body: large('d') },
    ]);
    const [entries] = await journal.read([{ ...key(), after: 0 }]);
    expect(entries.map(({ body }) => body.slice(0, 3))).toEqual(['"sm', '"b"', '"dd']);
    const owner = 'entries/a';
    const hash = `000000000001.${digest(bodies[0])}`;
    const kept = `000000000003.${digest(large('d'))}`;
    const blobs = await store.blobs.get([hash, kept].map((hash) => ({ tenant, owner, hash })));
    expect(blobs.map(Boolean)).toEqual([false, true]);
  });

  it('counts the rows of an index, and removes rows', async () => {
    const row = (id, keys, more) => entry(1, { id, listing: { position: id, keys }, ...more });
    const neighbour = `${tenant}-next`;
    await table.put([
      ...['a', 'b', 'c'].map((id) => row(id, { colour: id === 'c' ? 'blue' : 'red' })),
      row('d', { size: 'large' }),
      row('a', { colour: 'red' }, { tenant: neighbour }),
    ]);
    await table.remove([key('c'), key('never')]);
    expect(await table.count('colour', tenant)).toEqual([{ tenant, value: 'red', rows: 2 }]);
    for (const stretch of [{ after: 'a' }, { before: 'b' }])
      expect(await table.count('colour', tenant, stretch)).toEqual([
        { tenant, value: 'red', rows: 1 },
      ]);
    expect(await table.count('colour')).toContainEqual({
      tenant: neighbour,
      value: 'red',
      rows: 1,
    });
    expect(await table.get([key('c')])).toEqual([undefined]);
  });

  it('removes one blob, those below a hash, or all of an owner', async () => {
    const refs = ['a 1', 'a 2.x', 'a 3', 'b 1', 'b 2', 'bb 1'].map((name) => {
      const [owner, hash] = name.split(' ');
      return { tenant, owner, hash, text: name };
    });
    await store.blobs.put(refs);
    await store.blobs.remove([
      { tenant, owner: 'a', below: '2' },
      { tenant, owner: 'a', hash: '3' },
      { tenant, owner: 'b' },
    ]);
    expect((await store.blobs.get(refs)).filter(Boolean)).toEqual(['a 2.x', 'bb 1']);
  });

  it('keeps only the latest version of a large row, and nothing of one that is removed', async () => {
    const bodies = [1, 2].map((version) => JSON.stringify(String(version).repeat(4_000_000)));
    const refs = bodies.map((body, i) => ({
      tenant,
      owner: 'things/a',
      hash: `00000000000${i + 1}.${digest(body)}`,
    }));
    const kept = async () => (await store.blobs.get(refs)).map(Boolean);
    for (const [i, body] of bodies.entries()) await table.put([entry(i + 1, { body })]);
    expect(await kept()).toEqual([false, true]);
    await table.remove([key()]);
    expect(await kept()).toEqual([false, false]);
  });

  it('gives a table an index that it was made without', async () => {
    const name = `grown_${Date.now()}`;
    await store.table(name).put([entry(1)]);
    await reopen();
    const grown = store.table(name, ['size']);
    await grown.put([entry(2, { listing: { position: '1', keys: { size: 'small' } } })]);
    expect(await grown.count('size')).toEqual([{ tenant, value: 'small', rows: 1 }]);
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

    it('reads short, long and limited ranges of many streams at once', async () => {
      const upTo = (last, first = 1) =>
        Array.from({ length: last - first + 1 }, (_, i) => first + i);
      const lengths = [1, 11, 12, 13, 40];
      await journal.append(lengths.flatMap((n) => upTo(n).map((v) => entry(v, key(`s${n}`)))));
      const found = await journal.read([
        ...lengths.map((n) => ({ ...key(`s${n}`), after: 0 })),
        ...[3, 12, 20].map((limit) => ({ ...key('s40'), after: 5, limit })),
        { ...key('s40'), after: 40 },
      ]);
      expect(found.map((entries) => entries.map(({ version }) => version))).toEqual([
        ...lengths.map((n) => upTo(n)),
        ...[upTo(8, 6), upTo(17, 6), upTo(25, 6), []],
      ]);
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
      expect(await journal.due(60, 100)).toContainEqual({ ...key(), dueAt: 50 });
      await journal.reschedule([{ ...key(), version: 2, dueAt: null }]);
      expect([await dueOf(journal, 89), await dueOf(journal, 90)]).toEqual([[], ['a']]);
    });
  });

  describe('a table', () => {
    const listed = (id, position, keys, version = 1) =>
      entry(version, { id, listing: { position, keys } });
    const find = async (query) =>
      (await table.find({ tenant, index: 'colour', limit: 10, ...query })).map(({ id }) => id);

    it('finds backwards, within a stretch, past some rows and by their text', async () => {
      const bodies = { a: 'new A.B', b: 'new AxB', c: 'old', d: 'new a.b $É A.B' };
      await table.put(
        Object.entries(bodies).map(([id, body]) => ({
          ...listed(id, id, { colour: id === 'b' ? 'blue' : 'red' }),
          body,
        })),
      );
      const anyOf = ['red', 'blue'];
      expect([
        await find({ anyOf, isReversed: true, limit: 3 }),
        await find({ anyOf, isReversed: true, after: 'd', through: 'b' }),
        await find({ anyOf, after: 'a', through: 'c' }),
        await find({ anyOf: ['red'], skip: 1, limit: 1 }),
        await find({ anyOf, text: { all: ['A.B'], orLacks: 'new' } }),
        await find({ anyOf, text: { all: ['A.B', '$É'], orLacks: 'new' } }),
      ]).toEqual([['d', 'c', 'b'], ['c', 'b'], ['b', 'c'], ['c'], ['a', 'c', 'd'], ['c', 'd']]);
    });

    it('replaces a row only from the version before', async () => {
      expect(await table.put([entry(1), entry(1, key('b'))])).toEqual([true, true]);
      expect(await table.put([entry(2), entry(1, key('b'))])).toEqual([true, false]);
      expect(await table.put([entry(2), entry(3, key('b'))])).toEqual([false, false]);
      const rows = await table.get([key('b'), key('none'), key(), { tenant: 'other', id: 'a' }]);
      expect(rows.map((row) => row?.version)).toEqual([1, undefined, 2, undefined]);
    });

    it('reads many rows in the order asked, whatever their ids look like', async () => {
      const ids = ['7', '07', '7.0', 'null', '$id', 'a"b\\', 'é😀', 'A', 'a\ud800'];
      await table.put(ids.map((id, i) => entry(1, { id, body: `row ${i}` })));
      const keys = [...ids.toReversed(), 'a', '7'].map((id) => key(id));
      const rows = await table.get([...keys, { tenant: 'other', id: '7' }]);
      expect(rows.map((row) => row?.body)).toEqual([
        ...ids.map((_id, i) => `row ${i}`).toReversed(),
        ...[undefined, 'row 0', undefined],
      ]);
    });

    it('replaces a row with text that looks like an expression, and keeps a loser out', async () => {
      const row = listed('$id', '$position', { colour: '$$ROOT' }, 2);
      await table.put([listed('$id', '1', { size: 'small' })]);
      const rows = [{ ...row, body: '$version' }, { ...row, body: 'late' }, entry(1)];
      expect(await table.put(rows)).toEqual([true, false, true]);
      expect(await table.find({ tenant, index: 'colour', anyOf: ['$$ROOT'], limit: 9 })).toEqual([
        { id: '$id', version: 2, position: '$position', body: '$version' },
      ]);
      expect(await find({ index: 'size', anyOf: ['small'] })).toEqual([]);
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
