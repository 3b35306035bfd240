import { AsyncFlow } from './async-flow.ts';
import { Execution } from './execution.ts';

/** A round is words such as `a=1`, which end the oldest open step with that label. `a!` lets it expire. */
async function outcomeOf(body, rounds) {
  const kept = [];
  /** As its run does, which keeps an event until a wait wants it. */
  function outcomeFor(word) {
    const [label, result = 'Done.'] = word.split(/[=!]/);
    const [step] =
      [...execution.open].find(([, one]) => one.label.split(' ').at(-1) === label) ?? [];
    if (step === undefined) return undefined;
    return word.endsWith('!') ? { step, error: { code: 'wait_expired' } } : { step, result };
  }
  const execution = new Execution('seed', async (own) => body(new AsyncFlow(own, 'w_step', {})));
  await execution.hear({ at: 0, outcomes: [] });
  for (const round of rounds.split(' | ')) {
    if (execution.stop.ending) break;
    const words = round.split(' ');
    kept.push(...words.filter((word) => !outcomeFor(word)));
    const outcomes = words.flatMap((word) => outcomeFor(word) ?? []);
    if (outcomes.length > 0) await execution.hear({ at: 0, outcomes });
    for (let i; !execution.stop.ending && (i = kept.findIndex(outcomeFor)) >= 0;)
      await execution.hear({ at: 0, outcomes: [outcomeFor(kept.splice(i, 1)[0])] });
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

const chained = (flow) => flow.event('b').then(() => flow.event('a'));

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

const catching = (entrant) => async (flow) => {
  for (let turn = 0; turn < 2; turn++)
    try {
      return await Promise.race([entrant(flow), flow.sleep(1).then(() => Promise.reject())]);
    } catch {
      await flow.tool('remind', {});
    }
};

async function shopping(flow) {
  const [cart, end] = [[], flow.event('end').then(() => 'end')];
  for (let item; (item = await Promise.race([flow.event('add'), end])) !== 'end';)
    cart.push(await flow.tool('price', {}).then(() => item));
  return cart.join();
}

async function listening(flow) {
  let heard;
  const event = flow.event('a');
  void event.then((data) => (heard = data));
  await Promise.race([event, flow.sleep(1)]);
  await flow.tool('remind', {});
  return heard;
}

const LOUD = expect.stringContaining('went to the loser of a race');

it.each([
  ['comes between two turns', reminding(bare), 'sleep | a=1 | remind', '1'],
  ['comes in a later turn', reminding(bare), 'sleep | remind | sleep | remind | a=1', '1'],
  ['is raced with Promise.any', reminding(bare, 'any'), 'sleep | a=1 | remind', '1'],
  ['has a timeout, and comes between turns', reminding(timed), 'sleep | a=1 | remind', '1'],
  ['races another, both timed', collecting({ timeoutSeconds: 9 }), 'a=1 | b=2 | b=3', '1,2,3'],
  ['comes before the end of its loop', shopping, 'add=1 | add=2 | end=0 | price | price', '1,2'],
  ['is awaited after its race', reusing, 'sleep | a=1 | remind | a=2', '1,2'],
  ['has a listener beside its race', listening, 'sleep | a=1 | remind', '1'],
  ['is mapped, and kept for the next race', keeping, 'sleep | a=1 | remind | a=2', '1,2'],
  ['is mapped, and wins a tie', reminding(mapped), 'a=1 sleep', '1'],
  ['is wrapped, and wins a tie', reminding(wrapped), 'a=1 sleep', '1'],
  ['is mapped, and comes between turns', reminding(mapped), 'sleep | a=1 | remind', '1'],
  ['is mapped, in a loop that catches all', catching(mapped), 'sleep | a=1 | remind', '1'],
  ['is wrapped, in a loop that catches all', catching(wrapped), 'sleep | a=1 | remind', LOUD],
  ['is wrapped, and comes between turns', reminding(wrapped), 'sleep | a=1 | remind', LOUD],
  ['is wrapped, and goes to the earlier wait', reminding(wrapped), 'sleep | remind | a=1', LOUD],
  [
    'follows another in a chain that loses',
    reminding(chained),
    'b | sleep | a=1 | remind | b',
    LOUD,
  ],
])('loses no event that %s', async (_what, body, rounds, outcome) => {
  const { race } = Promise;
  expect([await outcomeOf(body, rounds), Promise.race]).toEqual([outcome, race]);
});

it('withdraws a sleep that has lost, and keeps its deadline if it is raced again', async () => {
  const execution = new Execution('seed', async (own) => {
    const flow = new AsyncFlow(own, 'w_step', {});
    const deadline = flow.sleep(10);
    while (await Promise.race([deadline, flow.event('a')])) await flow.tool('note', {});
  });
  await execution.hear({ at: 0, outcomes: [] });
  await execution.hear({ at: 1000, outcomes: [{ step: 1, result: true }] });
  expect(execution.stop).toMatchObject({ withdrawn: [0], steps: [{ tool: 'note' }] });
  await execution.hear({ at: 4000, outcomes: [{ step: 2 }] });
  expect(execution.stop.steps).toMatchObject([{ label: 'event a' }, { arguments: { seconds: 6 } }]);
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
