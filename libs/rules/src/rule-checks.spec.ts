import { checkAssertion, checkCallExpression } from './index.ts';

const tool = (properties, more) => ({ inputSchema: { properties, ...more } });
const REFUND = tool({
  amount: { type: 'number' },
  count: { type: 'integer' },
  note: { type: 'string' },
  urgent: { type: 'boolean' },
  items: { type: 'array' },
  address: { type: 'object' },
  either: { type: ['string', 'number'] },
  linked: { $ref: '#/definitions/text', type: 'number' },
});
const check = (when, tools = [REFUND]) => checkCallExpression(when, 'condition', tools);

it.each([
  ['run.user', /gives a string/],
  ['run.labels', /gives a map/],
  ['run.id > 5', /uses a string as a number/],
  ['run["usr"] == "x"', /Did you mean "user"/],
  ['run.labels.tier == 1', /uses a string as a number/],
  ['run.user.name == "x"', /uses a string as a map/],
  ['args.amount', /not true or false/],
  ['args.amount > "500"', /uses a number as a string/],
  ['args.amount == "600"', /uses a number as a string/],
  ['args["amount"] != "600"', /uses a number as a string/],
  ['args.amount in ["1", "2"]', /uses a number as a string/],
  ['args.amount.startsWith("6")', /uses a number as a string/],
  ['args.urgent == "true"', /as a string/],
  ['args.urgent && args.note', /uses a string as true or false/],
  ['!args.amount', /uses a number as true or false/],
  ['args.items.exists(item, args.count == "1")', /uses a number as a string/],
])('refuses %s', (when, message) => {
  expect(check(when)).toMatch(message);
});

it.each([
  'args.amount == 500 && args.count != 2.0 && args.amount > args.count',
  'args.amount in [1, 2.5, "none"] || args.note in [] || args.amount in args.items',
  'args.amount + 1 > 5 && args.count % 2 == 0 && -args.amount < 0',
  'args.amount * args.count > 5 && args.note + args.note == "aa"',
  'args.items + args.items == [1]',
  '(args.urgent ? args.amount : 0) > 5 && (args.urgent ? args.either : "a") != 1',
  'args.urgent && !args.urgent',
  'args.note != null && has(args.note) && "note" in args && "user" in run',
  'string(args.amount) == "600" && double(args.note) > 5 && size(args.note) > args.count',
  'args.either == "a" || args.either == 1 || args.linked == "a" || args.unlisted == 1',
  'args.items[0].price > 5 && args.address.zip == 1 && args.address["a"] == "b"',
  'args.items.exists(args, args.amount == "600") && args.items.all(run, run.usr > 5)',
  'cel.bind(args, run.context, args.note > 5)',
  'run.labels.team == "a" && run.labels["a-b"].matches("^x") && run.labels.size() > 0',
  'run.context.flag && run.context.limit < args.amount && run.context[args.note] == 1',
  'timestamp(args.note) - duration("1h") > timestamp("2020-01-01T00:00:00Z")',
  'type(args.amount) == double && args.items.map(item, item.id) == [1]',
])('accepts %s', (when) => {
  expect(check(when)).toBeUndefined();
});

it('types an argument only where the watched tools agree', () => {
  const isRefusedBeside = (other) => check('args.amount == "600"', [REFUND, other]) !== undefined;
  expect(
    [
      tool({}),
      tool({ amount: { type: 'string' } }),
      tool(undefined),
      tool({}, { additionalProperties: true }),
    ].map(isRefusedBeside),
  ).toEqual([true, false, false, false]);
});

it('types the fields in limits and assertions too', () => {
  expect(checkCallExpression('args.note', 'number', [REFUND])).toMatch(/not a number/);
  expect(checkCallExpression('run.labels', 'key', [REFUND])).toMatch(/gives a map/);
  expect(checkCallExpression('[run.user, args.amount]', 'key', [REFUND])).toBeUndefined();
  expect(checkAssertion('value.total > 0 && run.user == 5')).toMatch(/string as a number/);
});
