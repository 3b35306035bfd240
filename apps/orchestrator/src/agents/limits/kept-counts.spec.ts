import 'reflect-metadata';
import { AgentDefinition } from '@belay/messages';
import { asksOf } from '../../core/runs/limits.ts';
import { countedIn, countingMachine, keptCountsOf } from './kept-counts.ts';

const at = { tenant: 't', id: 'desk', now: 0 };
const by = { name: 'dev', via: 'key' };
const TOOLS = ['refund', 'refund_gift', 'email'].map((name) => ({ name }));
const LIMIT = { tool: 'refund', sum: 'args.amount', per: 'run.user', period: 'day', max: 1000 };

const definitionOf = (fields) =>
  AgentDefinition.parse({ name: 'desk', models: ['m'], tools: TOOLS, ...fields });
const limited = (...changes) => ({ limits: changes.map((one) => ({ ...LIMIT, ...one })) });
const once = (name, oncePer = 'args.order') => ({ tools: [{ name, oncePer }] });
const meant = (fields) => ({ ...fields, limitsRevision: 1 });
const evolved = (agent, events) =>
  events.reduce((state, event) => countingMachine.evolve(state, event, at), agent);
const after = (agent, input) => evolved(agent, countingMachine.decide(agent, { ...input, by }, at));
const saved = (agent, fields, more) =>
  after(agent, { type: 'save', definition: definitionOf(fields), salt: 's', ...more });

function countersOf(agent, tool, version = agent.rollout.version) {
  const { definition } = agent.versions[version - 1];
  const head = {
    agent: definition.name,
    user: 'ann',
    keptCounts: keptCountsOf(agent, { version, definition }),
  };
  const args = { amount: 1, order: 'A', id: 'A' };
  return asksOf({ head, definition }, tool, args, []).map(({ counter }) => counter);
}

/** Saves them in turn. Says of each counter that a call of `tool` then takes whether it was the first's. */
function outcomeOf([first, ...later], tool = 'refund') {
  const agent = saved(undefined, first);
  const old = agent.versions[0].definition.tools.flatMap(({ name }) => countersOf(agent, name));
  try {
    const last = later.reduce((state, fields) => saved(state, fields), agent);
    return countersOf(last, tool)
      .map((counter) => (old.includes(counter) ? 'kept' : 'new'))
      .join();
  } catch (error) {
    return `refused at ${error.errors.map(({ path }) => path)}`;
  }
}

const [PLAIN, WIDE] = [limited({}), limited({ tool: 'refund*' })];
const ASKS = { max: 500, action: 'require_approval' };
const [MONTHLY, GIFTS] = [{ period: 'month' }, { tool: 'refund_gift' }];
const RENAMED = { ...limited({ tool: 'pay_back' }), tools: [{ name: 'pay_back' }] };

it.each([
  ['its max, name and action', [PLAIN, limited({ ...ASKS, name: 'n' })], 'kept'],
  ['its spaces', [PLAIN, limited({ sum: ' args . amount' })], 'kept'],
  ['its place', [limited({}, MONTHLY), limited({ ...MONTHLY, tool: '*' }, {})], 'kept,kept'],
  ['a wider pattern', [PLAIN, WIDE], 'kept'],
  ['a wider pattern, for the added tool', [PLAIN, WIDE], 'kept', 'refund_gift'],
  ['a wider pattern, twice', [PLAIN, WIDE, limited({ tool: '*' })], 'kept'],
  ['a wider pattern, with a revision', [PLAIN, meant(WIDE)], 'kept'],
  ['a narrower pattern', [WIDE, PLAIN], 'kept'],
  [
    'a pattern that only a tool ties to the old',
    [WIDE, limited({ tool: '*gift' })],
    'kept',
    'refund_gift',
  ],
  ['a renamed tool', [PLAIN, RENAMED], 'kept', 'pay_back'],
  ['a replaced tool, with a revision', [PLAIN, meant(RENAMED)], 'new', 'pay_back'],
  ['another tool', [PLAIN, limited({ tool: 'email' })], 'new', 'email'],
  [
    'another tool, under its name',
    [limited({ name: 'n' }), limited({ name: 'n', tool: 'email' })],
    'new',
    'email',
  ],
  ['none, and then a wider one', [PLAIN, {}, WIDE], 'kept'],
  ['a second one beside it', [PLAIN, limited({}, MONTHLY)], 'kept,new'],
  ['a wider one beside it', [PLAIN, limited({}, { tool: '*' })], 'kept,new'],
  ['a wider pattern, and a second one', [PLAIN, limited({ tool: '*' }, MONTHLY)], 'kept,new'],
  [
    'a wider pattern, and then the old one beside it',
    [PLAIN, WIDE, limited({ tool: 'refund*' }, {})],
    'kept,new',
  ],
  [
    'a wider pattern for both twins',
    [limited({}, ASKS), limited({ tool: '*' }, { ...ASKS, tool: '*' })],
    'kept,kept',
  ],
  [
    'a wider pattern for one twin',
    [limited({}, ASKS), limited({ tool: '*' }, ASKS)],
    'refused at limits[0]',
  ],
  ['a split', [WIDE, limited({}, GIFTS)], 'refused at limits[1]'],
  ['a split, with a revision', [WIDE, meant(limited({}, GIFTS))], 'new', 'refund_gift'],
  ['a merger', [limited({}, GIFTS), WIDE], 'refused at limits[0]'],
  ['its sum', [PLAIN, limited({ sum: undefined })], 'refused at limits[0].sum'],
  ['its per', [PLAIN, limited({ per: 'args.order' })], 'refused at limits[0].per'],
  ['its period', [PLAIN, limited(MONTHLY)], 'refused at limits[0].period'],
  [
    'its period and pattern',
    [PLAIN, limited({ ...MONTHLY, tool: '*' })],
    'refused at limits[0].period',
  ],
  ['its zone', [PLAIN, limited({ timeZone: 'Asia/Tokyo' })], 'refused at limits[0].timeZone'],
  [
    'its owner',
    [PLAIN, { ...PLAIN, state: { name: 'team', initial: {} } }],
    'refused at state.name',
  ],
  ['its period, with a revision', [PLAIN, meant(limited(MONTHLY))], 'new'],
  ['its period, and back', [PLAIN, meant(limited(MONTHLY)), PLAIN], 'kept'],
  [
    'its per, under a spent revision',
    [PLAIN, meant(PLAIN), meant(limited({ per: undefined }))],
    'refused at limits[0].per',
  ],
  ['oncePer', [once('refund'), once('refund', 'args.id')], 'refused at tools[0].oncePer'],
  ['oncePer, with a revision', [once('refund'), meant(once('refund', 'args.id'))], 'kept'],
  ['the name of a tool with oncePer', [once('refund'), once('pay_back')], 'kept', 'pay_back'],
  [
    'a second tool with oncePer',
    [once('refund'), { tools: [...once('refund').tools, ...once('ship').tools] }],
    'new',
    'ship',
  ],
])('follows an edit of a limit: %s', (_edit, versions, outcome, tool = undefined) => {
  expect(outcomeOf(versions, tool)).toBe(outcome);
});

it('gives a candidate the count of the live version', () => {
  const agent = saved(saved(undefined, PLAIN), WIDE, { percent: 10 });
  expect(countersOf(agent, 'refund', 2)).toEqual(countersOf(agent, 'refund', 1));
});

it('keeps the live count in a rollback to a version that was stored with its own', () => {
  const stored = evolved(undefined, [
    ...[PLAIN, WIDE].map((fields) => ({
      type: 'agent.saved',
      definition: definitionOf(fields),
      by,
    })),
    { type: 'agent.rolled_out', rollout: { version: 2 }, fallback: 1, by },
  ]);
  // As every earlier build derived it.
  const counters = ['limit_f62d41985f31d75be4ed31652e8175d9'];
  expect(countersOf(stored, 'refund')).toEqual(counters);
  expect(countersOf(after(stored, { type: 'roll_back' }), 'refund')).toEqual(counters);
});

it('gives the kept count to a new agent that shares it, and to a definition that is not saved', () => {
  const state = { name: 'cart', initial: {} };
  const first = saved(saved(undefined, { ...PLAIN, state }), { ...WIDE, state });
  const second = saved(
    undefined,
    { ...WIDE, state, name: 'other' },
    { kin: countedIn(first, [2]) },
  );
  expect(countersOf(second, 'refund')).toEqual(countersOf(first, 'refund'));

  const definition = definitionOf({ ...limited({ tool: '*' }), state });
  expect(Object.values(keptCountsOf(first, { version: null, definition }))).toEqual(
    Object.values(first.keptCounts[2]),
  );
});
