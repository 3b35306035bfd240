import { command } from './command.mjs';
import { WORKLOADS } from './scenarios.ts';
import { firstBreach, runSeed } from './seeds.ts';

it('passes 50 seeds, which meet every workload', async () => {
  const { code, stdout } = await command('--seeds', '50', '--threads', '1', '--json');
  const { seeds, failures, counts } = JSON.parse(stdout);
  expect({ code, seeds, failures }).toEqual({ code: 0, seeds: 50, failures: [] });
  expect(Object.keys(counts.workloads).sort()).toEqual(Object.keys(WORKLOADS).sort());
});

it('finds a breach once a safeguard is taken out', async () => {
  const trial = {
    safeguard: 'critic',
    workload: 'reflexion',
    pattern: 'no critic passed',
    seeds: 300,
  };
  expect(await firstBreach(trial)).toMatch(/^Seed \d+: Reflexion/);
});

it('writes and sends the same bytes at the same steps for the same seed', async () => {
  const [first, other, again] = [await runSeed(7), await runSeed(8), await runSeed(7)];
  expect(again).toEqual(first);
  expect(other.fingerprint).not.toBe(first.fingerprint);
});
