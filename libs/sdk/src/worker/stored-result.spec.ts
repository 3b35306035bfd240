import { storedResult } from './stored-result.ts';

class Money {
  #cents = 5;
  get cents() {
    return this.#cents;
  }
}
const unstored = (kind) => ({ $unstored: expect.stringContaining(kind) });

it.each([
  ['a Response', new Response('ok'), unstored('Response')],
  ['an iterator', new Set([1]).values(), unstored('Set Iterator')],
  ['an object with only private fields', new Money(), unstored('Money')],
  ['an error', new TypeError('No.'), { name: 'TypeError', message: 'No.' }],
  ['what is empty', [{}, [], Object.create(null)], [{}, [], {}]],
  ['a date', new Date(0), '1970-01-01T00:00:00.000Z'],
])('stores %s', (_what, value, stored) =>
  expect(storedResult({ value })).toEqual({ value: stored }),
);
