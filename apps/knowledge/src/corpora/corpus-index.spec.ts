import { CorpusIndex } from './corpus-index.ts';

function indexOf(count) {
  const versionOf = (id, serial) => ({ id, serial, blob: `b${serial}`, chunks: 1, embedder: 'e' });
  const live = new Map(Array.from({ length: count }, (_, i) => [`d${i}`, versionOf(`d${i}`, i)]));
  const stored = {
    key: { tenant: 't' },
    contentsOf: async (some) => some.map(({ blob }) => ({ chunks: [{ text: blob }] })),
    vectorsOf: async (some) => some.map(() => []),
  };
  const held = new Set();
  const vectors = {
    add: async (added) => added.forEach(({ serial }) => held.add(serial)),
    remove: async (serials) => serials.forEach((serial) => held.delete(serial)),
  };
  return { index: new CorpusIndex(stored, live, 'e', vectors), live, stored, held, versionOf };
}

it('looks only at what has changed', async () => {
  const { index, live, held, versionOf } = indexOf(50);
  await index.catchUp();
  live.set('d1', versionOf('d1', 50)).delete('d2');
  index.stale.add('d1').add('d2');
  const looked = new Set();
  const get = live.get.bind(live);
  Object.assign(live, { get: (id) => (looked.add(id), get(id)), keys: null, values: null });
  await index.catchUp();
  expect([...looked]).toEqual(['d1', 'd2']);
  expect(index.byKeywords('b1 b2 b50', 5).map(({ of }) => of.serial)).toEqual([50]);
  expect([held.size, held.has(50), index.stale.size]).toEqual([49, true, 0]);
});

it.each(['contentsOf', 'vectorsOf'])('catches up again after %s has failed', async (read) => {
  const { index, stored, held } = indexOf(3);
  const works = stored[read];
  stored[read] = () => Promise.reject(new Error('down'));
  await expect(index.catchUp()).rejects.toThrow('down');
  stored[read] = works;
  await index.catchUp();
  expect([index.bySerial.size, held.size]).toEqual([3, 3]);
});
