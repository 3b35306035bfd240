import { writeFileSync } from 'node:fs';
import { scratch } from '../../test/harness.ts';
import { casesInFile } from './case-files.ts';

const { path, write } = scratch();
const fieldsIn = async (name, text, columns) =>
  (await casesInFile(write(name, text), columns)).map(({ fields }) => fields);

it.each([
  ['a.csv', 'input,expected,calls,note\n"Zoë, 5"" tall\nthanks",007,look pay,x\nb,,,\n'],
  [
    'a.CSV',
    '\ufeffInput ;EXPECTED;Calls;note\r\n;;;\r\n"Zoë, 5"" tall\r\nthanks";007;look, pay;x\r\n\r\nb',
  ],
  [
    'a.csv',
    'sep=;\nRefunds, December\n\nnote;"input";expected;calls;\nx; "Zoë, 5"" tall\nthanks";007;"[""look"",""pay""]";\n;b;;;',
  ],
  ['a.tsv', 'note\texpected\tcalls\tinput\rx\t007\tlook;pay\t"Zoë, 5"" tall\rthanks"\r\t\t\tb\r'],
  [
    'a.jsonl',
    '\ufeff{"Input": "Zoë, 5\\" tall\\nthanks", "expected": "007", "calls": ["look", "pay"], "note": "x"}\r\n\r\n{"input": "b"}',
  ],
])('reads %s as people save it (%#)', async (name, text) => {
  expect(await fieldsIn(name, text)).toEqual([
    { input: 'Zoë, 5" tall\nthanks', expected: '007', calls: ['look', 'pay'], data: { note: 'x' } },
    { input: 'b' },
  ]);
});

it.each([
  ['a.csv', 'id;Question (en);answer;input\n7;Sum?;2;x\n'],
  ['a.jsonl', '{"id": 7, "question (en)": "Sum?", "answer": "2", "input": "x", "user": null}'],
  ['a.json', '[\n{"id": 7, "question (en)": "Sum?",\n"answer": "2", "input": "x"}\n]'],
])('takes the fields of %s from the columns that the suite names', async (name, text) => {
  const columns = { name: 'id', input: 'Question (en)', expected: 'answer' };
  expect(await fieldsIn(name, text, columns)).toEqual([
    { name: '7', input: 'Sum?', expected: '2', data: { input: 'x' } },
  ]);
  await expect(fieldsIn(name, text, { ...columns, expected: 'answr' })).rejects.toThrow(
    'nything under "answr". Check columns.expected.',
  );
});

it('takes null or no text for a field that is left out, unless it is what is expected', async () => {
  const text = '[{"input": "a", "name": null, "user": "", "calls": null, "expected": null}]';
  expect(await fieldsIn('a.jsonl', text)).toEqual([{ input: 'a', expected: null }]);
});

it('keeps the commas of a file with one column', async () => {
  expect(await fieldsIn('a.csv', 'input\nHello, you\n')).toEqual([{ input: 'Hello, you' }]);
});

it.each([
  ['a.csv', 'input,expected\nHello, you,hi\n', /line 2: It has more cells/],
  ['a.csv', 'question,answer\na,b\n', /one of which is "input"/],
  ['a.csv', 'input,Input\na,b\n', /a field twice/],
  ['a.csv', 'input,context\na,{\n', /line 2, context: /],
  ['a.csv', 'input,expected\n"a,b\n', /Quote Not Closed/],
  ['a.csv', 'input\n', /holds no case/],
  ['a.jsonl', '{"input": 1}\n[1]', /line 2: Give one object/],
  ['a.jsonl', '{"question": "a"}', /line 1: It has no "input".*columns: /],
  ['a.json', '[{"input": 1}, 2]', /item 2: Give one object/],
  ['a.json', '{\n"cases": []\n}', /Give a list of cases/],
  ['a.csv', '```csv\ninput\na\n```', /Remove the lines of ```/],
  ['a.xlsx', '', /Give a .csv/],
])('names the fault of %s with %j', async (name, text, message) => {
  await expect(fieldsIn(name, text)).rejects.toThrow(message);
});

it('names an encoding that is not UTF-8', async () => {
  writeFileSync(path('latin.csv'), Buffer.from('input\nZoë', 'latin1'));
  await expect(casesInFile(path('latin.csv'))).rejects.toThrow(/Save it as UTF-8/);
});
