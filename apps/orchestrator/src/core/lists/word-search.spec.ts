import { RowStorage } from '@belay/durable';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { searchWords } from './word-search.ts';
import { wordsOfRun } from './words.ts';

const store = new Store(new SqliteStore(new SqliteFile(':memory:')));
const rows = new RowStorage(
  store,
  { name: 'listed', format: 1 },
  { indexes: ['all'], listing: ({ at, kind }) => ({ position: at, keys: { all: kind } }) },
);
const TEXTS = {
  3: 'A-9001',
  6000: 'a-900',
  7000: 'xA-900',
  10_500: 'Order A-900.',
  10_999: 'A-900',
};

beforeAll(async () => {
  const states = Array.from({ length: 11_000 }, (_, i) => {
    const run = { id: `r${i}`, agent: 'clerk', labels: {} };
    const place = { at: String(i).padStart(5, '0'), kind: i % 50 ? 'common' : 'rare', run };
    // An earlier release stored a preview, and no words.
    if (i === 10_500) return { ...place, preview: TEXTS[i] };
    return { words: wordsOfRun(run, '', TEXTS[i]), ...place };
  });
  await rows.put(
    states.map((state) => ({ key: { tenant: 't', id: state.at }, version: 1, state })),
  );
});
afterAll(() => store.close());

async function found(search, { limit = 100, period = {}, wants = () => true } = {}) {
  const where = { tenant: 't', index: 'all', anyOf: ['common', 'rare'] };
  const all = [];
  for (let next; next !== null;) {
    const page = await searchWords(rows, { where, period, search, next, limit, wants });
    all.push(...page.items.map(({ id, match }) => `${id} ${match}`));
    next = page.next;
  }
  return all;
}

it.each([1, 2, 3, 100])('lists each match once, the exact first, in pages of %i', async (limit) => {
  expect(await found('A-900', { limit })).toEqual([
    'r6000 exact',
    'r10500 exact',
    'r10999 exact',
    'r3 partial',
    'r7000 partial',
  ]);
});

it('keeps to its period, and to the runs that its reader may see', async () => {
  const period = { after: '00004', before: '10600' };
  expect(await found('a-900', { period, wants: ({ id }) => id !== 'r6000' })).toEqual([
    'r10500 exact',
    'r7000 partial',
  ]);
});
