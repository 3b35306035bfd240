import { operationOf, operationsIn } from './openapi.ts';
import { requestOf } from './requests.ts';

const BASE = new URL('https://shop.invalid/v1/?tenant=a');
const TERMS = { headerArguments: ['if-match'], fixedHeaders: [], fixedQuery: ['tenant'] };

/** Of the operation at `path`, beside two that are spelt out. */
function requestFor(path, post, args, allowsSlashes) {
  const all = operationsIn({
    paths: { [path]: { post }, '/orders/export': { post: {} }, '/orders/{id}.pdf': { post: {} } },
  });
  return requestOf(operationOf(all[0], all, TERMS), args, BASE, allowsSlashes);
}

const [LIST, MAP] = [['blue', 'black'], { R: 100, G: 200 }];

// The examples of styles in OpenAPI 3.1.1.
it.each([
  ['path', 'simple', false, LIST, 'blue,black'],
  ['path', 'simple', true, MAP, 'R=100,G=200'],
  ['path', 'label', false, MAP, '.R,100,G,200'],
  ['path', 'label', true, LIST, '.blue.black'],
  ['path', 'matrix', false, LIST, ';color=blue,black'],
  ['path', 'matrix', true, LIST, ';color=blue;color=black'],
  ['path', 'matrix', true, MAP, ';R=100;G=200'],
  ['query', undefined, undefined, LIST, 'color=blue&color=black'],
  ['query', 'form', true, MAP, 'R=100&G=200'],
  ['query', 'form', false, MAP, 'color=R,100,G,200'],
  ['query', 'spaceDelimited', false, LIST, 'color=blue%20black'],
  ['query', 'pipeDelimited', false, LIST, 'color=blue%7Cblack'],
  ['query', 'deepObject', true, MAP, 'color%5BR%5D=100&color%5BG%5D=200'],
  ['query', 'form', true, 'a&tenant=b#c+é', 'color=a%26tenant%3Db%23c%2B%C3%A9'],
  ['path', 'simple', false, '@evil:1?a#b%2e$&', '%40evil%3A1%3Fa%23b%252e%24%26'],
])('writes in a %s, as %s with explode %s, %j', async (place, style, explode, color, written) => {
  const parameters = [{ name: 'color', in: place, style, explode }];
  const { url } = await requestFor(
    place === 'path' ? '/paint/{color}' : '/paint',
    { parameters },
    { color },
  );
  const rest = place === 'path' ? `/${written}?tenant=a` : `?tenant=a&${written}`;
  expect(url.href).toBe(`https://shop.invalid/v1/paint${rest}`);
});

const parameters = [
  { name: 'filter', in: 'query' },
  { name: 'amount', in: 'query' },
  { name: 'If-Match', in: 'header' },
];

it.each(
  [
    [{ id: '' }, /cannot be empty/],
    [{ id: '.' }, /cannot be "."/],
    [{ id: '..' }, /cannot be "."/],
    [{ id: '%2E%2e' }, /cannot be "."/],
    [{ id: '..;a' }, /cannot be "."/],
    [{ id: 'A/refund' }, /slash/],
    [{ id: 'A\\refund' }, /slash/],
    [{ id: 'a/../../b' }, /cannot be "."/, true],
    [{ id: 'Export' }, /another operation/],
    [{ id: 'A.pdf' }, /another operation/],
    [{ id: 'x'.repeat(20_000) }, /over 16000/],
    [{ filter: { amount: 900 } }, /another field's name/],
    [{ filter: { 'tenant[]': 'b' } }, /another field's name/],
    [{ 'If-Match': 'a\r\nx-admin: 1' }, /one line of ASCII/],
  ].map(([args, message, allowsSlashes = false]) => [message, args, allowsSlashes]),
)('refuses an argument with %s', (message, args, allowsSlashes) =>
  expect(
    requestFor('/orders/{id}', { parameters }, { id: 'A', ...args }, allowsSlashes),
  ).rejects.toThrow(message),
);

it("sends no fragment of a document's path", async () =>
  expect((await requestFor('/files/{id}#share', {}, { id: 1 })).url.pathname).toBe('/v1/files/1'));

it('encodes a slash that is allowed, and sets a header that is listed', async () => {
  const { url, headers } = await requestFor(
    '/orders/{id}',
    { parameters },
    { id: 'a/b', 'If-Match': '"1"' },
    true,
  );
  expect([url.pathname, [...headers]]).toEqual(['/v1/orders/a%2Fb', [['if-match', '"1"']]]);
});

const schema = { type: 'object', properties: { note: {}, items: {} } };
const encoding = { items: { style: 'deepObject' } };

it.each([
  ['application/merge-patch+json', { schema }, { note: null }, '{"note":null}'],
  ['application/json', { schema: { type: 'array' } }, { body: [1] }, '[1]'],
  ['application/json', { schema }, {}, undefined],
  ['text/plain', { schema: { type: 'string' } }, { body: 'Hi.' }, 'Hi.'],
  [
    'application/x-www-form-urlencoded',
    { schema, encoding },
    { note: 'a&b', items: [{ n: 1 }] },
    'note=a%26b&items%5B0%5D%5Bn%5D=1',
  ],
])('writes a body of %s', async (type, media, args, written) => {
  const { body, headers } = await requestFor(
    '/refunds',
    { requestBody: { content: { [type]: media } } },
    args,
  );
  expect([body, headers.get('content-type')]).toEqual([written, written ? type : null]);
});

it('writes a multipart form, with a part for each item', async () => {
  const properties = { to: { type: 'array', items: { type: 'string' } }, tags: { type: 'object' } };
  const content = { 'multipart/form-data': { schema: { properties } } };
  const args = { to: ['zoë', '--\r\n"bo"'], tags: { n: 1 } };
  const { body, headers } = await requestFor('/mails', { requestBody: { content } }, args);
  expect(Array.from(await new Response(body, { headers }).formData(), String)).toEqual([
    'to,zoë',
    'to,--\r\n"bo"',
    'tags,{"n":1}',
  ]);
});
