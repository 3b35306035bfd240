import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { SqliteFile } from './sqlite-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-file-'));
afterAll(() => rmSync(folder, { recursive: true }));

describe('the SQLite file', () => {
  it('refuses a second runtime', () => {
    const file = new SqliteFile(join(folder, 'locked.db'));
    expect(() => new SqliteFile(join(folder, 'locked.db'))).toThrow(/Another Belay is using/);
    file.close();
  });

  it.each([
    ['a small commit', 1],
    ['one that a thread makes', 100],
  ])('fails %s whole, and keeps its lazy writes for the next', async (_name, size) => {
    const file = new SqliteFile(join(folder, `${size}.db`));
    file.define('CREATE TABLE numbers (n INTEGER UNIQUE)');
    const insert = file.prepareStep('INSERT INTO numbers VALUES (?)');
    const filler = Array(size).fill(insert(null));
    const numbers = () => file.prepare('SELECT n FROM numbers WHERE n NOT NULL').pluck().all();
    do await file.write(filler);
    while (size > 1 && !file.commits.thread.isFree);

    file.writeLazily(insert(1));
    const twice = [file.write([insert(2)]), file.write([...filler, insert(2)])];
    for (const write of twice) await expect(write).rejects.toMatchObject({ name: 'SqliteError' });
    await file.write([...filler, insert(3)]);
    expect(numbers()).toEqual([1, 3]);

    const open = file.write([...filler, insert(4)]);
    await new Promise(setImmediate);
    file.writeLazily(insert(5));
    file.flush();
    expect([numbers(), (await open).length]).toEqual([[1, 3, 4, 5], size + 1]);
    file.close();
  });
});

describe('a write that asks for its place', () => {
  let file, insert, offer, path;
  let files = 0;
  const numbers = () => file.prepare('SELECT n FROM numbers ORDER BY rowid').pluck().all();
  const placed = (steps, then = () => undefined) => {
    const onPlaced = jest.fn(then);
    return { landing: file.write(steps, onPlaced), onPlaced };
  };
  beforeEach(() => {
    file = new SqliteFile((path = join(folder, `placed-${files++}.db`)));
    file.define('CREATE TABLE numbers (n INTEGER UNIQUE)');
    insert = file.prepareStep('INSERT INTO numbers VALUES (?)');
    offer = file.prepareStep('INSERT INTO numbers VALUES (?) ON CONFLICT DO NOTHING');
  });
  afterEach(() => file.close());

  it('hears of it at once, stays unseen, and shares a commit with what it leads to', async () => {
    const first = placed([insert(1)]);
    expect(first.onPlaced).toHaveBeenCalledTimes(1);
    await nextTurn();
    placed([insert(2)]);
    await nextTurn();
    expect(numbers()).toEqual([]);
    void file.write([insert(3)]);
    expect([await first.landing, numbers()]).toEqual([[true], [1, 2, 3]]);
  });

  it('hears nothing if a part of it has lost, also to a write that is not on disk yet', async () => {
    placed([offer(1)]);
    const { landing, onPlaced } = placed([offer(2), offer(1)]);
    expect(await landing).toEqual([true, false]);
    expect(onPlaced).not.toHaveBeenCalled();
  });

  it('is committed though further ones never stop coming', async () => {
    let count = 0;
    for (; numbers().length === 0 && count < 100; count++) {
      placed([insert(count)]);
      await nextTurn();
    }
    expect(count).toBeLessThan(12);
  });

  it('fails with its commit, and still lands before any later write', async () => {
    const before = file.write([insert(1)]);
    const { landing } = placed([insert(2)], () => file.writeLazily(insert(3)));
    const broken = file.write([insert(4), insert(4)]);
    const results = await Promise.allSettled([before, landing, broken]);
    expect([results.map(({ status }) => status), numbers()]).toEqual([
      Array(3).fill('rejected'),
      [],
    ]);

    const later = placed([offer(2), insert(5)]);
    expect([await later.landing, numbers()]).toEqual([
      [false, true],
      [1, 2, 3, 5],
    ]);
  });

  it('gets no place until a commit has succeeded again', async () => {
    await file.write([insert(1), insert(1)]).catch(() => undefined);
    const [first, second] = [placed([insert(1)]), await nextTurn().then(() => placed([insert(2)]))];
    expect([first, second].map(({ onPlaced }) => onPlaced.mock.calls.length)).toEqual([0, 1]);
  });

  it('gets no place just after many runs have moved at once', async () => {
    const now = jest.spyOn(performance, 'now').mockReturnValue(1000);
    await file.write(Array.from({ length: 20 }, (_, n) => insert(100 + n)));
    const afterSpans = placed([insert(1)]);
    await placed(Array.from({ length: 20 }, (_, n) => insert(200 + n))).landing;
    const whileBusy = placed([insert(2)]);
    await whileBusy.landing;
    now.mockReturnValue(1200);
    const calls = [afterSpans, whileBusy, placed([insert(3)])].map(
      (one) => one.onPlaced.mock.calls,
    );
    now.mockRestore();
    expect(calls.map(({ length }) => length)).toEqual([1, 0, 1]);
  });

  it('is lost in a crash together with all that it led to', async () => {
    const { landing } = placed([insert(1)], () => file.writeLazily(insert(2)));
    const next = file.write([insert(3)]);
    file.abandon();
    for (const write of [landing, next]) await expect(write).rejects.toThrow(/closed/);
    file = new SqliteFile(path);
    expect(numbers()).toEqual([]);
  });

  it('puts its lazy writes behind its commit, where they can be withdrawn', async () => {
    let withdrawals;
    const lazily = (n) => file.writeLazily(insert(n));
    await placed([insert(1)], () => (withdrawals = [2, 3].map(lazily))).landing;
    expect(withdrawals[0]()).toBe(true);
    await file.write([insert(4)]);
    expect([withdrawals[1](), numbers()]).toEqual([false, [1, 3, 4]]);
  });

  it('does not keep a table from being defined', async () => {
    const { landing } = placed([insert(1)]);
    file.define('CREATE TABLE more (n INTEGER)');
    expect([numbers(), await landing]).toEqual([[1], [true]]);
  });
});
