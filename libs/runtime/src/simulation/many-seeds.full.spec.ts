import { command } from './command.mjs';
import { WORKLOADS } from './scenarios.ts';
import { runSeed, scenarioOf } from './seeds.ts';

it('passes 500 seeds, which meet every fault and reach every hard spot', async () => {
  const { code, stdout, stderr } = await command('--seeds', '500', '--json');
  expect(stderr.replace(/^\d+ of 500 seeds, .*\n/gm, '')).toBe('');
  const { seeds, failures, counts } = JSON.parse(stdout);
  expect({ code, seeds, failures }).toEqual({ code: 0, seeds: 500, failures: [] });

  const wanted = {
    workloads: Object.keys(WORKLOADS).join(' '),
    faults:
      'duplicate reordering loss crash error lostReply skewedClock clockJump unreadable freeze staleWrite batchHandedOver',
    detours:
      'lapsedModelLease lapsedToolLease unknownOutcome expiredApproval waitForHolds waitForModels waitInPause ' +
      'deferredCall effectNotRepeated callsOfCode answeredQuestion expiredWait earlyEvent laterEvent summary droppedTurns overflow ' +
      'childCancelledWithParent childInDoubt onFailure',
    endings:
      'completed cancelled timeout budget_exceeded contract_violated models_unavailable step_failed',
  };
  const rare = Object.entries(wanted).flatMap(([group, names]) =>
    names.split(' ').filter((name) => (counts[group][name]?.seeds ?? 0) < 5),
  );
  expect(rare).toEqual([]);
}, 600_000);

const firstSeedsOf = (workload) =>
  Array.from({ length: 200 }, (_, i) => i + 1)
    .filter((seed) => scenarioOf(seed).workload === workload)
    .slice(0, 2);

// These few run inside Jest, where they count for coverage.
it.each(Object.keys(WORKLOADS).flatMap((name) => firstSeedsOf(name).map((seed) => [name, seed])))(
  'keeps its promises in %s, with seed %i',
  async (_workload, seed) => {
    const { counts } = await runSeed(seed);
    expect(Object.keys(counts.endings)).not.toEqual([]);
  },
);
