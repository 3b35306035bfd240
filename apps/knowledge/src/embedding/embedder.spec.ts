import { without } from './embedder.ts';

it('leaves no part of a hidden value when a shorter one lies within it', () => {
  expect(without('Ann is Ann Smith.', ['Ann', 'Ann Smith'])).toBe('*** is ***.');
});
