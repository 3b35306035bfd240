import { checkExpression, evaluateStep, keyOf, numberOf, tryCondition } from './index.ts';

const FAULT = { fault: expect.any(String) };
const run = { id: 'r', agent: 'a', labels: {}, context: {} };

it.each([
  ['args.x == 4711', 4711, true],
  ['args.x == 4711', 1, false],
  ['args.x == 4711u', 1, false],
  ['args.x == 4711', '4711', FAULT],
  ['args.x == 4711', 'other', FAULT],
  ['4711 != args.x', '4711', FAULT],
  ['args.x == "4711"', 4711, FAULT],
  ['!(args.x == 4711)', '4711', FAULT],
  ['args.x == true', 'true', FAULT],
  ['args.x == false', 0, FAULT],
  ['args.x == 4711', [4711], FAULT],
  ['args.x != "a"', { constructor: 'a' }, FAULT],
  ['args.x.a == args.x.b', { a: 1, b: '1' }, FAULT],
  ['args.x == timestamp("2026-01-01T00:00:00Z")', '2026-01-01T00:00:00Z', FAULT],
  ['args.x == null', null, true],
  ['args.x == null', 'a', false],
  ['args.x != null', { a: 1 }, true],
  ['args.x == 4711', null, false],
  ['args.x != null && args.x == 1', 1, true],
  ['args.x in [1, 2]', 2, true],
  ['args.x in [1, 2]', 3, false],
  ['args.x in [1, 2]', '2', FAULT],
  ['args.x in [1, null]', 'a', FAULT],
  ['args.x in ["1", "2"]', 2, FAULT],
  ['args.x in [1, "1"]', '1', true],
  ['args.x in [1, "1"]', 2, false],
  ['args.x in [1, "a"]', '1', FAULT],
  ['args.x in [1, 2]', null, false],
  ['args.x in []', 1, false],
  ['4711 in args.x', ['4711'], FAULT],
  ['4711 in args.x', [1, '4711'], FAULT],
  ['4711 in args.x', { 4711: true }, true],
  ['"a" in args.x', { b: 1 }, false],
  ['args.x == [1, 2]', [1, 3], false],
  ['args.x == [1, 2]', [1, '2'], FAULT],
  ['args.x == {"a": [1]}', { a: ['1'] }, FAULT],
  ['args.x in [[1, 2]]', ['1', 2], FAULT],
  ['args.x.exists(one, one == 4711)', [1, '4711'], FAULT],
  ['args.x.all(one, one != 4711)', [1, '4711'], FAULT],
  ['args.x.filter(one, one == 4711).size() > 0', ['4711'], FAULT],
  ['cel.bind(y, args.x, y == 1)', '1', FAULT],
  ['string(args.x) == "4711"', 4711, true],
  ['double(args.x) == 4711.0', '4711', true],
  ['type(args.x) == string && args.x == "a"', 1, false],
])('finds %s with %j to be %j', (condition, x, answer) => {
  expect(checkExpression(condition)).toBeUndefined();
  expect(tryCondition(condition, { args: { x }, run })).toEqual(answer);
});

it('holds for limits, contracts and workflows too, and names the types and no value', () => {
  const call = { args: { x: '1' }, run };
  expect(numberOf('args.x == 1 ? 100 : 0', call)).toBeUndefined();
  expect(keyOf('args.x == 1 ? "a" : "b"', call)).toBeUndefined();
  expect(tryCondition('value != 0', { value: '0', run })).toEqual({
    fault: 'It compares a string with a number. Convert one, as with string().',
  });
  expect(() => evaluateStep('previous == true', { previous: 'true' })).toThrow(/It compares/);
});
