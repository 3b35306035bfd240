import { AsyncFlow } from './async-flow.ts';
import { Execution } from './execution.ts';

/** A round is words such as `a=1`, which end the oldest open step with that label. `a!` lets it expire. */
async function outcomeOf(body, rounds) {
  const execution = new Execution('seed', async (own) => body(new AsyncFlow(own, 'w_step', {})));
  await execution.hear({ at: 0, outcomes: [] });
  for (const round of rounds.split(' | ')) {
    if (execution.stop.ending) break;
    const outcomes = round.split(' ').map((word) => {
      const [label, result = 'Done.'] = word.split(/[=!]/);
      const [step] = [...execution.open].find(([, one]) => one.label.split(' ').at(-1) === label);
      return word.endsWith('!') ? { step, error: { code: 'wait_expired' } } : { step, result };
    });
    await execution.hear({ at: 0, outcomes });
  }
  const { ending } = execution.stop;
  return ending?.output ?? ending?.failure.message ?? 'open';
}

const reminding =
  (entrant, racer = 'race') =>
  async (flow) => {
    for (;;) {
      const got = await Promise[racer]([entrant(flow), flow.sleep(1)]);
      if (got) return got;
      await flow.tool('remind', {});
    }
  };
const bare = (flow) => flow.event('a');
const timed = (flow) => flow.event('a', { timeoutSeconds: 9 });
const mapped = (flow) => flow.event('a').then((data) => data);
const wrapped = async (flow) => await flow.event('a');

const collecting = (options) => async (flow) => {
  const got = [];
  while (got.length < 3)
    got.push(await Promise.race([flow.event('a', options), flow.event('b', options)]));
  return got.join();
};

async function reusing(flow) {
  const first = flow.event('a');
  await Promise.race([first, flow.sleep(1)]);
  await flow.tool('remind', {});
  return [await first, await flow.event('a')].join();
}

async function keeping(flow) {
  const got = [];
  for (let next = mapped(flow); got.length < 2;) {
    const data = await Promise.race([next, flow.sleep(1)]);
    if (data) [got[got.length], next] = [data, mapped(flow)];
    else await flow.tool('remind', {});
  }
  return got.join();
}

async function catching(flow) {
  for (let turn = 0; turn < 2; turn++)
    try {
      return await Promise.race([mapped(flow), flow.sleep(1).then(() => Promise.reject())]);
    } catch {
      await flow.tool('remind', {});
    }
}

const LOUD = expect.stringContaining('went to the loser of a race');

it.each([
  ['comes between two turns', reminding(bare), 'sleep | a=1 | remind', '1'],
  ['comes with the end of a turn', reminding(bare), 'sleep a=1 | remind', '1'],
  ['comes in a later turn', reminding(bare), 'sleep | remind | sleep | remind | a=1', '1'],
  ['is raced with Promise.any', reminding(bare, 'any'), 'sleep | a=1 | remind', '1'],
  ['has a timeout, and comes between turns', reminding(timed), 'sleep | a=1 | remind', '1'],
  ['goes to the earlier of two timed waits', reminding(timed), 'sleep | remind | a=1', '1'],
  ['comes after its loser has expired', reminding(timed), 'sleep | a! | remind | a=1', '1'],
  ['ties with another', collecting(), 'a=1 b=2 | b=3', '1,2,3'],
  ['races another, both timed', collecting({ timeoutSeconds: 9 }), 'a=1 | b=2 | b=3', '1,2,3'],
  ['is awaited after its race', reusing, 'sleep | a=1 | remind | a=2', '1,2'],
  ['is mapped, and kept for the next race', keeping, 'sleep | a=1 | remind | a=2', '1,2'],
  ['is mapped, and wins a tie', reminding(mapped), 'a=1 sleep', '1'],
  ['is wrapped, and wins a tie', reminding(wrapped), 'a=1 sleep', '1'],
  ['is mapped, and loses a tie', reminding(mapped), 'sleep | a=1 remind', LOUD],
  ['is mapped, and comes between turns', reminding(mapped), 'sleep | a=1 | remind', LOUD],
  ['is mapped, in a loop that catches all', catching, 'sleep | a=1 | remind', LOUD],
  ['is wrapped, and comes between turns', reminding(wrapped), 'sleep | a=1 | remind', LOUD],
  ['is wrapped, and goes to the earlier wait', reminding(wrapped), 'sleep | remind | a=1', LOUD],
])('loses no event that %s', async (_what, body, rounds, outcome) => {
  const { race } = Promise;
  expect([await outcomeOf(body, rounds), Promise.race]).toEqual([outcome, race]);
});

it.each([
  ['is never awaited', () => 'done', expect.stringContaining('"pay" failed')],
  ['is caught later', (paid) => paid.catch(() => 'caught'), 'caught'],
  ['is awaited later', (paid) => (async () => await paid)().catch(() => 'caught'), 'caught'],
  ['is settled later', async (paid) => (await Promise.allSettled([paid]))[0].status, 'rejected'],
])('loses no failure of a step that %s', async (_what, end, outcome) => {
  const body = async (flow) => {
    const paid = flow.tool('pay', {});
    await flow.tool('mail', {});
    return end(paid);
  };
  expect(await outcomeOf(body, 'pay! | mail')).toEqual(outcome);
});
