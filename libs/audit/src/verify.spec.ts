import { firstHashOf, nextHash, saltedDigest, Signer, verifyExport } from './index.ts';

const signer = new Signer(Signer.newPem());

function exportOf(contents, by = signer) {
  let hash = firstHashOf('t');
  const lines = [{ kind: 'header', v: 1, tenant: 't', after: 0, hash }];
  contents.forEach((record, i) => {
    const [seq, content] = [i + 1, JSON.stringify(record)];
    const digest = saltedDigest(`salt ${seq}`, content);
    hash = nextHash(hash, seq, digest);
    lines.push({ kind: 'record', seq, digest, salt: `salt ${seq}`, content });
    if (seq % 2 === 0)
      lines.push(by.sign('t', { kind: 'checkpoint', after: seq - 2, seq, hash, at: 'now' }));
  });
  return [...lines, by.sign('t', { kind: 'end', after: 0, seq: contents.length, hash, at: 'now' })];
}

const records = [1, 2, 3, 4].map((amount) => ({ type: 'tool.finished', data: { amount } }));
const lines = exportOf(records);
const check = (some, expected) =>
  verifyExport(
    some.map((line) => JSON.stringify(line)),
    { publicKeys: [signer.publicKey], ...expected },
  );

it('passes an export as it was made', async () => {
  expect(await check(lines)).toMatchObject({ tenant: 't', seq: 4, erased: 0 });
});

it('finds any line that is removed, repeated or moved, and any tail that is cut', async () => {
  for (const i of lines.keys()) {
    await expect(check(lines.toSpliced(i, 1))).rejects.toThrow();
    await expect(check(lines.toSpliced(i, 0, lines[i]))).rejects.toThrow();
    await expect(check(lines.slice(0, i))).rejects.toThrow();
    for (let j = 0; j < i; j++)
      await expect(check(lines.with(i, lines[j]).with(j, lines[i]))).rejects.toThrow();
  }
});

it('finds any field that is edited, removed or added', async () => {
  for (const [i, line] of lines.entries()) {
    for (const [field, value] of [...Object.entries(line), ['note', '']]) {
      await expect(check(lines.with(i, { ...line, [field]: value + 1 }))).rejects.toThrow();
      if (field !== 'note')
        await expect(check(lines.with(i, { ...line, [field]: undefined }))).rejects.toThrow();
    }
  }
});

it('finds a forger who mends the digests and the numbers', async () => {
  const forged = exportOf(records.with(0, { type: 'tool.finished', data: { amount: 0 } }));
  await expect(check(lines.with(1, forged[1]))).rejects.toThrow('records 1 to 2 was edited');
  await expect(
    check(lines.with(1, { ...lines[2], seq: 1 }).with(2, { ...lines[1], seq: 2 })),
  ).rejects.toThrow('1 to 2');
  const { hash } = lines[3];
  await expect(check([{ ...lines[0], after: 2, hash }, ...lines.slice(4)])).rejects.toThrow(
    'removed',
  );
});

it('finds a chain that was signed anew, by its key or by an earlier export', async () => {
  await expect(check(exportOf(records, new Signer(Signer.newPem())))).rejects.toThrow(
    'not one of those given',
  );
  const earlier = await check(lines);
  await expect(check(exportOf(records.toReversed()), { earlier })).rejects.toThrow(
    'earlier export',
  );
  await expect(check(exportOf(records.slice(0, 2)), { earlier })).rejects.toThrow(
    'Some were removed',
  );
});

it('takes missing content only with a record of its erasure', async () => {
  const erased = (some) => some.with(1, { ...some[1], salt: undefined, content: undefined });
  await expect(check(erased(lines))).rejects.toThrow('no erasure is recorded');
  const erasure = { type: 'audit.erased', data: { digests: [lines[1].digest] } };
  expect((await check(erased(exportOf(records.with(3, erasure))))).erased).toBe(1);
});

it.each(['"content"', '"c\\u006fntent"'])('finds a second key %s', async (key) => {
  const texts = lines.map((line) => JSON.stringify(line));
  await expect(
    verifyExport(texts.with(1, `{${key}:"forged",${texts[1].slice(1)}`)),
  ).rejects.toThrow('a key twice');
});
