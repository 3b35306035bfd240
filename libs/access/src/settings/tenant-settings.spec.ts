import { SETTINGS_FRESH_MS, TenantSettings } from './tenant-settings.ts';

it.each([
  ['runs true', 0],
  ['is set back', -SETTINGS_FRESH_MS],
  ['is set forward', 60_000],
])('reads again when its reading is old, if the clock %s', async (_what, shift) => {
  let [now, steady, reads] = [1e12, 0, 0];
  const store = { journal: () => ({ read: async () => (reads++, [[]]) }) };
  const settings = new TenantSettings({ store, clock: { now: () => now, steady: () => steady } });
  const counts = [];
  await settings.of('acme');
  now += shift;
  for (const ms of [SETTINGS_FRESH_MS - 1, 1]) {
    [now, steady] = [now + ms, steady + ms];
    await settings.of('acme');
    counts.push(reads);
  }
  expect(counts).toEqual([1, 2]);
});

it.each([
  [10, 1],
  [SETTINGS_FRESH_MS - 1, 1],
  [SETTINGS_FRESH_MS, 2],
])('before an action, follows a read of %i ms up to make %i', async (ms, wanted) => {
  let [steady, reads] = [0, 0];
  const read = async () => ((steady += ++reads === 1 ? ms : 10), [[]]);
  const store = { journal: () => ({ read }) };
  await new TenantSettings({ store, clock: { steady: () => steady } }).current('acme');
  expect(reads).toBe(wanted);
});
