import { doneOf } from './results.ts';

const texts = (...all) => all.map((text) => ({ type: 'text', text }));
const link = { type: 'resource_link', uri: 'file:///a' };

it.each([
  [texts('a', 'b'), undefined, 'a\nb'],
  [texts('Two are late.'), { n: 2 }, { n: 2, _text: 'Two are late.' }],
  [texts('{\n "b": 2, "a": 1 }', ' '), { a: 1, b: 2 }, { a: 1, b: 2 }],
  [texts('{"a":1}', 'Cached.'), { a: 1 }, { a: 1, _text: 'Cached.' }],
  [texts('{"a":1,"b":2}'), { a: 1 }, { a: 1, _text: '{"a":1,"b":2}' }],
  [
    texts('{"id":7205759403792793611}'),
    { id: '7205759403792793611' },
    { id: '7205759403792793611' },
  ],
  [texts('hello'), { result: 'hello' }, { result: 'hello' }],
  [texts('{"a":1}', '2'), { result: [{ a: 1 }, 2] }, { result: [{ a: 1 }, 2] }],
  [texts('Ours.'), { _text: 'Theirs.' }, [{ _text: 'Theirs.' }, 'Ours.']],
  [texts('None left.'), 0, [0, 'None left.']],
  [[...texts('{"a":1}'), link], { a: 1 }, [{ a: 1 }, link]],
])('gives %j beside %j once', (content, structuredContent, result) => {
  expect(doneOf({ content, structuredContent })).toEqual({ result });
});

it("keeps an error's structure and links", () => {
  const content = [...texts('No.'), link];
  expect(doneOf({ content, structuredContent: { retry: 5 }, isError: true }).error.message).toBe(
    JSON.stringify({ retry: 5, _text: `No.\n${JSON.stringify(link)}` }),
  );
});
