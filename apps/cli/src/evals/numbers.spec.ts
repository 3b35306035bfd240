import { lastNumberIn, soleNumber } from './numbers.ts';

it.each([
  ['It is \u22127.', -7],
  ['It is \u20137', -7],
  ['You owe -$7.50', -7.5],
  ['You owe $-7.50', -7.5],
  ['-EUR 7', -7],
  ['**-7**', -7],
  ['x=-7', -7],
  ['It is minus 7 degrees', -7],
  ['It is -.5', -0.5],
  ['about .5', 0.5],
  ['Done...5', 5],
  ['from 10-20', 20],
  ['from 10\u201320', 20],
  ['Steps:\n- 7', 7],
  ['order A-25', 25],
  ['3,400', 3400],
  ['3 400 euros', 3400],
  ['1\u202f203\u202f400,5', 1203400.5],
  ["CHF 3'400.25", 3400.25],
  ['3.400,25 €', 3400.25],
  ['1.203.400', 1203400],
  ['12,03,400', 1203400],
  ['3.400', 3.4],
  ['3,5', 3.5],
  ['0,125', 0.125],
  ['1, 2, 300', 300],
  ['In 2020 300 came', 300],
  ['$\\boxed{-\\$3{,}400}$', -3400],
  ['\\frac{3}{4}', 0.75],
  ['－３４', -34],
  ['so 2.5e-3', 0.0025],
  ['3/4 of it', 0.75],
  ['-1 1/2', -1.5],
  ['version 1.2.3', undefined],
  ['on 12/25/2026', undefined],
  ['10^3', undefined],
  ['none', undefined],
])('reads the last number of %j as %j', (text, number) => {
  expect(lastNumberIn(text)).toBe(number);
});

it.each([
  ['3,400', 3400],
  [' $3,400.50 ', 3400.5],
  ['-3 400,5 €', -3400.5],
  ['+5.', 5],
  ['12%', 12],
  ['1e3', 1000],
  [1e21, 1e21],
  ['3 or 4', undefined],
  ['about 3', undefined],
  [[3], undefined],
])('reads an expected %j as %j', (value, number) => {
  expect(soleNumber(value)).toBe(number);
});
