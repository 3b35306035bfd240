import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
