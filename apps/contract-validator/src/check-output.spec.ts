import { checkOutput } from './check-output.ts';

const schema = { type: 'object', required: ['a'] };

it.each([
  [' {"a":1}\n', []],
  ['```json\n{"a":1}\n```', ['fence']],
  ['```JSON\r\n{"a":1}\r\n```\r\n', ['fence']],
  ['````{"a":1}````', ['fence']],
  ['Here you are:\n```\n{"a":1}\n```\nAnything else?', ['fence']],
  ['<think>Maybe {"a":2} in ```</think>\n{"a":1}', ['think']],
  ['<thinking>Hm.</thinking>```json\n{"a":1}```', ['think', 'fence']],
])('reads %j', async (text, stripped) => {
  expect(await checkOutput(text, schema)).toEqual({ passed: true, value: { a: 1 }, stripped });
});

it('leaves a fence inside a string alone', async () => {
  const value = { a: '```json\n{}\n```' };
  for (const text of [JSON.stringify(value), `\`\`\`json\n${JSON.stringify(value)}\n\`\`\``]) {
    expect(await checkOutput(text, schema)).toMatchObject({ passed: true, value });
  }
});

it.each([
  '',
  'Done!',
  '```json\n{"a":1}',
  '```\n{"a":1}\n``` or ```\n{"a":2}\n```',
  '<think>{"a":1}',
  '{"b":1}',
])('does not pass %j', async (text) => {
  expect(await checkOutput(text, schema)).toMatchObject({
    passed: false,
    errors: [{ message: expect.any(String) }],
  });
});
