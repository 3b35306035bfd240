import { Keywords } from './keywords.ts';

it.each([
  ['Your reim-\nbursement is due.', 'reimbursements'],
  ['Your reim\u2010 \r\n  bursement is due.', 'reimbursement'],
  ['Your re\u00adim\u00ad\nbursement is due.', 'reimbursement'],
  ['Die Rück-\nerstat-\ntung folgt.', 'Rückerstattung'],
  ['It is a third-\nparty fee.', 'party'],
  ['送料は返\n品の場合も無料です。', '返品'],
])('finds %j by %j, and forgets it whole', (text, query) => {
  const keywords = new Keywords();
  keywords.add('broken', text);
  keywords.add('other', 'Nothing of the sort.');
  expect(keywords.search(query, 5).map(({ key }) => key)).toEqual(['broken']);
  keywords.remove('broken', text);
  expect(keywords.search(query, 5)).toEqual([]);
});

it("takes a share of a query's terms, the rarest first, but all of a short one", () => {
  const keywords = new Keywords();
  const texts = ['red green blue', 'tea milk rice', 'tea milk rice'];
  texts.forEach((text, i) => keywords.add(String(i), text));
  const found = (query) => keywords.search(query, 5, 0.5).length;
  expect(['tea milk rice red green blue', 'tea red green'].map(found)).toEqual([1, 3]);
});
