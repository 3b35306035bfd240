import { mergerOf } from './likeness.ts';
import { ranked } from './ranking.ts';

const DAY = 24 * 3_600_000;
const memory = (id, importance, daysOld) => ({
  id,
  serial: 1,
  at: -daysOld * DAY,
  content: { importance },
});

it('weighs relevance, then importance, then recency', () => {
  const all = [
    memory('old', 0.2, 90),
    memory('recent', 0.2, 0),
    memory('important', 1, 90),
    memory('relevant', 0, 90),
  ];
  expect(ranked(all, new Map([[all[3], 1]]), 0).map(({ id }) => id)).toEqual([
    'relevant',
    'important',
    'recent',
    'old',
  ]);
});

it.each([
  ['Ana lives in Köln.', 'ana lives in koln', false, 'ana lives in koln'],
  ['Ana drinks green tea', 'Ana drinks green tea daily', false, 'Ana drinks green tea daily'],
  [
    'Ana is allergic to nuts',
    "Ana's son is allergic to nuts",
    false,
    "Ana is allergic to nuts\nAna's son is allergic to nuts",
  ],
  ['Ana flies to Paris', 'Ana flies from Paris', false, 'Ana flies to Paris\nAna flies from Paris'],
  ['Ana has a daughter', 'Ana has a son', false, undefined],
  ['Ana has a daughter', 'Ana has a son', true, 'Ana has a daughter\nAna has a son'],
  ['Wants mail\nPrefers letters', 'wants mail!', false, 'wants mail!\nPrefers letters'],
  ['Ana eats fish on Fridays', "Ana doesn't eat fish on Fridays", true, undefined],
  ['Her size is 44', 'Her size is 45', true, undefined],
  ['She owes $50', 'She owes €50', true, undefined],
  ['Writes C++', 'Writes C#', true, undefined],
  ['我喜欢喝茶', '我喜欢喝茶。', false, '我喜欢喝茶。'],
])('keeps of %j and %j, when an embedder says %j: %j', (older, newer, isClose, kept) =>
  expect(mergerOf(newer)(older, isClose)).toBe(kept),
);
