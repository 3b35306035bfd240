import { scratch } from '../../test/harness.ts';
import { inputsIn } from './file-inputs.ts';

const { write } = scratch();
const properties = {
  invoiceId: { type: 'string' },
  euros: { type: 'number' },
  isUrgent: { type: 'boolean' },
};
const INVOICE = { schema: { type: 'object', properties } };
const read = (name, text, reading) =>
  Array.fromAsync(inputsIn(write(name, text), { onLeftOut: () => undefined, ...reading }));
const inputsOf = async (...args) =>
  (await read(...args)).map(({ input, faults }) => faults[0] ?? input);

it.each([
  ['a.csv', 'invoiceId,euros,isUrgent\n007,12.50,true\n8,-3,\n'],
  [
    'a.csv',
    '\ufeffsep=;\r\nMarch;\r\n\r\nInvoice ID;EUROS;is_urgent;\r\n007; 012.5;Yes;\r\n;;\r\n"8";-3',
  ],
  ['a.tsv', 'isUrgent\teuros\tinvoiceId\rTRUE\t12.5\t007\r\t-3\t8'],
  [
    'a.jsonl',
    '{"invoiceId": "007", "euros": 12.5, "isUrgent": true}\n\n{"input": {"invoiceId": "8", "euros": -3}}',
  ],
])("takes a whole line of %s as the input, with the schema's types (%#)", async (name, text) => {
  expect(await inputsOf(name, text, INVOICE)).toEqual([
    { invoiceId: '007', euros: 12.5, isUrgent: true },
    { invoiceId: '8', euros: -3 },
  ]);
});

it.each([
  ['input\nHello, you\n', {}, ['Hello, you']],
  ['id,Input\n1,Hello\n', {}, ['Hello']],
  ['id;Text\n1;Hello, you\n', { column: 'text' }, ['Hello, you']],
  ['input\n"{""euros"": 5}"\n', INVOICE, [{ euros: 5 }]],
  [
    'id;kind\n1;a, b\n2;input\n',
    {},
    [
      { id: '1', kind: 'a, b' },
      { id: '2', kind: 'input' },
    ],
  ],
  ['invoiceId,euros\na,1.234\n', INVOICE, [{ invoiceId: 'a', euros: 1.234 }]],
  [
    'invoiceId;euros\na;1.234\nb;12,50\nc;1E+11\n',
    INVOICE,
    Array(3).fill(expect.stringMatching(/^euros: .* not a plain number/)),
  ],
])('reads the table %j', async (text, reading, wanted) => {
  expect(await inputsOf('a.csv', text, reading)).toEqual(wanted);
});

it('reads across chunks, and breaks a line only at its end', async () => {
  const texts = Array.from({ length: 3000 }, (_, i) => `é🧗\u2028${'x'.repeat(i % 50)}`);
  const found = await read('a.jsonl', texts.map((text) => JSON.stringify(text)).join('\r\n'));
  expect(found.map(({ line, input }) => [line, input])).toEqual(
    texts.map((text, i) => [i + 1, text]),
  );
});

it.each([
  ['a,b\n1,2\n', INVOICE, /a row of headings, with "invoiceId" or/],
  ['a,b\n1,2\n', { column: 'text' }, /a row of headings, with "text"/],
  ['id,input\n1,a\n2,\n', {}, /line 3: It has nothing under "input"/],
  ['question\nHello, you\nBye, you\n', {}, /first line has one cell.*--column/],
  ['euros,Euros\n1,2\n', INVOICE, /"euros" twice/],
  ['invoiceId,euros\na,1,50\n', INVOICE, /line 2: It has more cells/],
])('names the fault of %j', async (text, reading, message) => {
  await expect(read('a.csv', text, reading)).rejects.toThrow(message);
});
