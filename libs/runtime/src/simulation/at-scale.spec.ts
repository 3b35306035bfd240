import { OWN_STRATEGIES } from '@belay/messages';
import Tinypool from 'tinypool';
import { command } from './command.mjs';

// These run the built code in processes of its own, which is several times faster than Jest's VM.
const built = (name) => new URL(`../../dist/simulation/${name}.js`, import.meta.url).href;
const PATIENCE_MS = 600_000;
const STRATEGIES = OWN_STRATEGIES.filter((name) => name !== 'react' && name !== 'predict');

describe('npm run simulate', () => {
  it('gives the same histories in another process, whichever seeds ran before', async () => {
    const [one, two] = await Promise.all(
      ['1', '2'].map(async (threads) => {
        const { stdout } = await command(
          '--from',
          '501',
          '--seeds',
          '12',
          '--threads',
          threads,
          '--json',
        );
        const { seeds, steps, failures, fingerprint } = JSON.parse(stdout);
        return { seeds, steps, failures, fingerprint };
      }),
    );
    expect(one).toMatchObject({ seeds: 12, failures: [] });
    expect(two).toEqual(one);
  });

  it('prints a seed that fails, and a command that repeats the failure', async () => {
    const many = await command('--seeds', '4', '--without', 'run-fence');
    const [, failure, args] = /^(Seed \d+: .*)\n +Repeat it with: npm run simulate -- (.*)/m.exec(
      many.stderr,
    );
    const one = await command(...args.split(' '));
    expect([many.code, one.code, one.stderr.split('\n')[0]]).toEqual([1, 1, failure]);
  });

  it('refuses a count that is no whole number', async () => {
    const { code, stderr } = await command('--seeds', '1e5');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/--seeds.*whole number/)]);
  });
});

describe('in a pool', () => {
  let pool;
  beforeAll(
    () => void (pool = new Tinypool({ runtime: 'child_process', minThreads: 2, maxThreads: 2 })),
  );
  afterAll(() => pool.destroy());

  it.each([
    ['run-fence', 'storm', 'P1: .* finished a step twice'],
    ['ledger-fence', 'governed', 'P4: the provider billed more than the budget'],
    ['tool-call-fence', 'storm', 'P2: a worker ran refund twice'],
    ['approval-fence', 'storm', 'P3: .* changed after it was'],
    ['hold', 'governed', 'P4: the ledger granted more than the budget'],
    ['hold', 'governed', 'P4: the provider billed more than the budget'],
    ['tool-deduplication', 'storm', 'P2: a worker ran refund twice'],
    ['model-deduplication', 'storm', 'P1: .* repeated a model call'],
    ['gate', 'storm', 'P3: a worker ran a call of .* without its decision'],
    ['contract', 'storm', 'P5: .* completed with a wrong output'],
    ['thread-owner', 'threads', "P8: a user's run read another's thread"],
    ['retry-memory', 'repeats', 'P2: a worker ran refund twice'],
    ['deferral', 'repeats', 'P2: a worker ran refund twice'],
    ['read-only', 'repeats', 'Reads: an operator was asked'],
    ...[...STRATEGIES, 'long-threads', 'teams'].map((workload) => [
      'retry-memory',
      workload,
      'P2: a worker ran refund twice',
    ]),
    ['critic', 'reflexion', 'Reflexion: .* that no critic passed'],
    ['event-deduplication', 'waits', 'Waits: .* took an event twice'],
    ['kept-events', 'waits', 'Waits: .* missed an event'],
    ['single-answer', 'waits', 'Waits: an answer was acknowledged and not taken'],
    ['deadline', 'waits', 'Waits: .* ended before its time'],
    ['summary', 'long-threads', 'Compaction: a prompt of .* held'],
    ['summary-charge', 'long-threads', 'P4: .* cost less than the provider billed'],
    ['single-child', 'teams', 'Teams: .* started a second child'],
    ['child-usage', 'teams', 'Teams: the usage of'],
    ['team-cap', 'teams', 'P4: the provider billed more than the cap'],
    ['team-policy', 'teams', 'Denials: .* denied above it'],
    ['team-policy', 'teams', 'P3: a worker ran a call of .* without its decision'],
    ['child-cancel', 'teams', 'P1: it never came to rest'],
    ['wait-for-child', 'teams', "Teams: .* is open after its parent's end"],
    ['tool-deduplication', 'workflows', 'P2: a worker ran refund twice'],
    ['map-order', 'workflows', 'P5: .* completed with a wrong output'],
    ['failure-note', 'workflows', 'Workflows: .* (took a step twice|completed after onFailure)'],
    ['on-failure', 'workflows', 'Workflows: .* failed without onFailure'],
  ])(
    'without the %s, a %s seed fails with "%s"',
    async (safeguard, workload, pattern) => {
      const trial = { safeguard, workload, pattern, seeds: 300 };
      const breach = await pool.run(trial, { filename: built('seeds'), name: 'firstBreach' });
      expect(breach).toMatch(new RegExp(`^Seed \\d+: ${pattern}`));
    },
    PATIENCE_MS,
  );
});
