import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { readBackup, writeBackup } from './backup-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'belay-backup-'));
afterAll(() => rmSync(folder, { recursive: true }));

it("reads back texts that hold Unicode's line breaks, across chunks", async () => {
  const items = ['a\u2028b\u2029c', 'é🧗\n'.repeat(20_000)].map((text) => ({
    blob: { tenant: 't', owner: 'o', hash: 'h', text },
  }));
  await writeBackup(join(folder, 'backup'), Readable.from(items));
  expect(await Array.fromAsync(readBackup(join(folder, 'backup')))).toEqual(items);
});
