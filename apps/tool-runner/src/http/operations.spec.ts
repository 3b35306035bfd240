import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Config } from '@belay/config';
import { stringify } from 'yaml';
import { Api } from './api.ts';

const root = mkdtempSync(join(tmpdir(), 'belay openapi é-'));
afterAll(() => rmSync(root, { recursive: true }));

/** The tools of `shop.json` among these files. */
async function load(files, entry = {}) {
  const folder = mkdtempSync(join(root, 'config-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      content.constructor === Object ? JSON.stringify(content) : content,
    );
  }
  const shop = entry.url
    ? entry
    : { openapi: 'shop.json', baseUrl: 'http://shop.invalid', ...entry };
  const config = Config.of({ httpTools: { shop } }, { folder });
  return new Api({}, 'shop', config.httpTools.get('shop')).load();
}

const documentOf = (operation, schemas = {}) => ({
  openapi: '3.0.3',
  paths: { '/refunds': { post: { operationId: 'refund', ...operation } } },
  components: { schemas },
});
const toolOf = async (operation, schemas, entry) =>
  (await load({ 'shop.json': documentOf(operation, schemas) }, entry))[0];
const taking = (schema, type = 'application/json') => ({
  requestBody: { content: { [type]: { schema } } },
});
const objectOf = (properties, more) => ({ type: 'object', properties, ...more });
const [TEXT, NUMBER] = [{ type: 'string' }, { type: 'number' }];
const [FILE, MULTIPART] = [{ ...TEXT, format: 'binary' }, 'multipart/form-data'];
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const header = (name, required) => ({ name, in: 'header', required, schema: TEXT });

it.each([
  [
    "a body's fields, beside the parameters",
    { parameters: [{ name: 'dry', in: 'query', schema: TEXT }], ...taking(ref('Refund')) },
    { properties: { dry: TEXT, amount: NUMBER }, required: ['amount'] },
  ],
  [
    'the fields of all parts of an allOf',
    taking({ allOf: [ref('Refund'), objectOf({ note: TEXT })] }),
    { properties: { amount: NUMBER, note: TEXT }, required: ['amount'] },
  ],
  [
    'a body apart, if a parameter has the name of a field',
    { parameters: [{ name: 'a', in: 'query', schema: TEXT }], ...taking(objectOf({ a: NUMBER })) },
    { properties: { a: TEXT, body: objectOf({ a: NUMBER }) } },
  ],
  [
    'a body apart, if it is a union',
    taking({ oneOf: [TEXT, NUMBER] }),
    { properties: { body: { oneOf: [TEXT, NUMBER] } } },
  ],
  [
    "3.0's keywords as JSON Schema's",
    taking(
      objectOf({
        a: {
          ...NUMBER,
          nullable: true,
          minimum: 0,
          exclusiveMinimum: true,
          maximum: 9,
          exclusiveMaximum: false,
          example: 1,
        },
      }),
    ),
    { properties: { a: { type: ['number', 'null'], exclusiveMinimum: 0, maximum: 9 } } },
  ],
  [
    'no field that only the server sets',
    taking(
      objectOf({ id: { ...TEXT, readOnly: true }, example: ref('Text') }, { required: ['id'] }),
    ),
    { properties: { example: TEXT } },
  ],
  [
    'a schema that holds itself',
    taking(objectOf({ tree: ref('Tree') })),
    {
      properties: { tree: { $ref: '#/$defs/part1' } },
      $defs: { part1: objectOf({ next: { $ref: '#/$defs/part1' } }) },
    },
  ],
  [
    'the fields of a multipart form that are no files',
    taking(objectOf({ to: TEXT, scans: { type: 'array', items: FILE }, logo: {} }), MULTIPART),
    { properties: { to: TEXT } },
  ],
  [
    'only the headers that are listed',
    { parameters: [header('X-Admin'), header('If-Match'), header('Idempotency-Key', true)] },
    { properties: { 'If-Match': TEXT } },
  ],
  [
    'nothing of a broken answer or example',
    {
      responses: { 200: ref('None') },
      ...taking(objectOf({ a: { ...TEXT, example: ref('None') } })),
    },
    { properties: { a: TEXT } },
  ],
])('takes as arguments %s', async (_what, operation, expected) => {
  const schemas = {
    Text: TEXT,
    Refund: objectOf({ amount: NUMBER }, { required: ['amount'] }),
    Tree: objectOf({ next: ref('Tree') }),
  };
  const { definition, problem } = await toolOf(operation, schemas, {
    headerArguments: ['if-match'],
  });
  expect([problem, definition.inputSchema]).toEqual([
    undefined,
    { type: 'object', additionalProperties: false, ...expected },
  ]);
});

const DOUBLING = Object.fromEntries(
  Array.from({ length: 40 }, (_, i) => [i, i ? objectOf({ a: ref(i - 1), b: ref(i - 1) }) : TEXT]),
);

it.each([
  [/header X-Org.*headerArguments/, { parameters: [header('X-Org', true)] }],
  [/body is image\/png/, taking({}, 'image/png')],
  [/needs a file/, taking(objectOf({ a: TEXT, scan: FILE }, { required: ['scan'] }), MULTIPART)],
  [/over 10000 parts/, taking(ref(39)), DOUBLING],
  [/faulty/, taking(objectOf({ a: { type: 'file' } }))],
])('leaves an operation unusable with %s', async (problem, operation, schemas = {}) =>
  expect((await toolOf(operation, schemas)).problem).toMatch(problem),
);

it('pins what decides the request, and not its wording', async () => {
  const digestOf = async (operation) => (await toolOf(operation)).definition.digest;
  const [plain, reworded, moved] = await Promise.all([
    digestOf(taking(objectOf({ a: TEXT }))),
    digestOf({ summary: 'Pays.', ...taking(objectOf({ a: { ...TEXT, description: 'A.' } })) }),
    digestOf({ parameters: [{ name: 'a', in: 'query', schema: TEXT }] }),
  ]);
  expect([reworded === plain, moved === plain]).toEqual([true, false]);
});

const CLEAN = documentOf({ summary: 'Devolução.\nNow.', ...taking(objectOf({ a: TEXT })) });
const utf16 = Buffer.from(`\ufeff${JSON.stringify(CLEAN)}`, 'utf16le');

it.each([
  ['a BOM', { 'shop.json': `\ufeff${JSON.stringify(CLEAN)}` }],
  ['UTF-16', { 'shop.json': utf16 }],
  ['big-endian UTF-16', { 'shop.json': Buffer.from(utf16).swap16() }],
  ['YAML with CRLF', { 'shop.yaml': stringify(CLEAN).replaceAll('\n', '\r\n') }],
  [
    'YAML with a merge',
    { 'shop.yml': stringify(CLEAN).replace('type: string', '<<: {type: string}') },
  ],
  [
    '3.1 in two files',
    {
      'shop.json': { openapi: '3.1.0', paths: { '/refunds': { $ref: 'paths/refunds.yaml' } } },
      'paths/refunds.yaml': stringify(CLEAN.paths['/refunds']),
    },
  ],
])('reads the same tool from %s', async (_what, files) =>
  expect(await load(files, { openapi: Object.keys(files)[0] })).toEqual(
    await load({ 'shop.json': CLEAN }),
  ),
);

it.each([
  [/shop.openapi: There is no file/, {}],
  [/shop.openapi: It cannot be read/, { 'shop.json': '{"openapi": ' }],
  [/shop.openapi: It is not OpenAPI 3.0 or 3.1/, { 'shop.json': { swagger: '2.0' } }],
  [/shop.openapi: .*None/, { 'shop.json': documentOf(taking(ref('None'))) }],
  [
    /Download that file/,
    { 'shop.json': documentOf(taking({ $ref: 'http://127.0.0.1:1/a.json' })) },
  ],
  [/under the folder/, { 'shop.json': documentOf(taking({ $ref: '../outside.json' })) }],
  [/shop.tools\[0\]: .*Did you mean "refund"/, { 'shop.json': CLEAN }, { tools: ['refnd'] }],
  [/shop.secretEnv: .*whsec_/, { 'shop.json': CLEAN }, { secretEnv: 'BELAY_TEST_UNSET' }],
  [/Set BELAY_TEST_UNSET/, { 'shop.json': CLEAN }, { bearerTokenEnv: 'BELAY_TEST_UNSET' }],
  [/shop.inputSchema: The url has \{id\}/, {}, { url: 'http://shop.invalid/{id}' }],
])('stops the start with %s', (message, files, entry = {}) =>
  expect(load(files, entry)).rejects.toThrow(message),
);
