import { Models } from '../chain/models.ts';

function afterFailures(count) {
  const models = new Models(new Map());
  for (let i = 0; i < count; i++) models.failed('m', 0);
  return models;
}

it('opens after three straight failures, for that model alone', () => {
  expect([afterFailures(2).admits('m', 0), afterFailures(3).admits('m', 0)]).toEqual([true, false]);
  expect(afterFailures(3).admits('other', 0)).toBe(true);
});

it('counts again from nothing after a success', () => {
  const models = afterFailures(2);
  models.succeeded('m');
  models.failed('m', 0);
  expect(models.admits('m', 0)).toBe(true);
});

it('lets one probe through for each cooldown, whether or not the last one has come back', () => {
  const models = afterFailures(3);
  const moments = [29_999, 30_000, 30_000, 59_999, 60_000, 60_001];
  expect(moments.map((now) => models.admits('m', now))).toEqual([
    false,
    true,
    false,
    false,
    true,
    false,
  ]);
  models.failed('m', 61_000);
  expect([models.admits('m', 89_999), models.admits('m', 90_000)]).toEqual([false, true]);
  models.succeeded('m');
  expect([models.admits('m', 90_001), models.admits('m', 90_001)]).toEqual([true, true]);
});
