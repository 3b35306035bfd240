import { Config, destinationOf, secretVariablesOf, withoutSecrets } from './index.ts';

const read = (entry) => Config.of({ mcpServers: { a: entry } }).mcpServers.get('a');
const run = (fields) => ({ command: 'x', ...fields });
const faultsOf = (entry) => {
  try {
    return (read(entry), '');
  } catch (error) {
    return error.message;
  }
};

const SET = {
  T_HOST: 'shop.example.com',
  T_WORD: 'a/b+c=d-0123',
  T_DB: 'postgres://me:correct-horse@db/shop',
  T_TWICE: '${T_HOST}',
  T_EMPTY: '',
};
beforeAll(() => Object.assign(process.env, SET));
afterAll(() => Object.keys(SET).forEach((name) => Reflect.deleteProperty(process.env, name)));

it.each([
  [run({ env: { STRIPE_SECRET_KEY: 'abc' } }), 'env.STRIPE_SECRET_KEY'],
  [run({ env: { AWS_SECRET_ACCESS_KEY: 'abc' } }), 'env.AWS_SECRET_ACCESS_KEY'],
  [run({ env: { DB_PASS: 'abc' } }), 'env.DB_PASS'],
  [run({ env: { TOKEN: '${T_WORD:-abc}' } }), 'env.TOKEN'],
  [run({ env: { DB: 'postgres://me:abc@${T_HOST}/shop' } }), 'env.DB'],
  [run({ env: { DB: 'Server=db;Password=abc' } }), 'env.DB'],
  [run({ env: { HEADERS: '{"Authorization": "Bearer abc"}' } }), 'env.HEADERS'],
  [run({ env: { GH: `ghp_${'a'.repeat(36)}` } }), 'env.GH'],
  [run({ args: ['redis://:abc@db'] }), 'args[0]'],
  [run({ args: ['--api-key', 'abc'] }), 'args[1]'],
  [run({ args: ['--access-token=abc'] }), 'args[0]'],
  [run({ args: ['-e', 'GH_TOKEN=abc'] }), 'args[1]'],
  [run({ args: ['https://example.com/mcp?apiKey=abc'] }), 'args[0]'],
  [{ url: 'https://me:abc@example.com' }, 'url'],
  [{ url: 'https://${T_HOST}/mcp?key=abc' }, 'url'],
  [{ url: 'https://example.com', headers: { Cookie: 'id=abc' } }, 'headers.Cookie'],
])('refuses the secret in %j, and does not repeat it', (entry, path) => {
  expect(faultsOf(entry)).toContain(`a.${path}: This file holds no secrets`);
  expect(faultsOf(entry)).toContain('${VARIABLE}');
  expect(faultsOf(entry)).not.toContain('abc');
});

it.each([
  run({
    type: 'stdio',
    env: { PROJECT_KEY: 'OPS', MAX_TOKENS: '9', TOKEN_FILE: '/run/a', PWD: '/' },
  }),
  run({ env: { DB: 'postgres://me:${T_WORD}@db:5432/shop', API_KEY: '${T_WORD:-}' } }),
  run({
    args: [
      '-e',
      'GH_TOKEN',
      '--token',
      '${T_WORD}',
      '--use-token',
      '--quiet',
      'a@1.2',
      'ssh://git@host:22/a',
    ],
  }),
  run({ args: ['-c', 'serve --token=$GH_TOKEN', '--header', 'Authorization: Bearer ${T_WORD}'] }),
  {
    type: 'http',
    url: '${T_ORIGIN}/mcp?key=${T_WORD}',
    headers: { Authorization: 'Bearer ${T_WORD}' },
  },
])('takes %j as it is written', (entry) => {
  expect(read(entry)).toMatchObject(entry);
});

it.each([
  [{ type: 'sse', url: 'https://example.com/sse' }, /a.type: .*streamable HTTP address/],
  [run({ type: 'http' }), /a.type: It goes with url/],
  [{ url: 'example.com' }, /a.url: Give an http/],
  [run({ env: { A: '${input:key}' } }), /a.env.A: Only an editor/],
])('names the fix for %j', (entry, message) => {
  expect(faultsOf(entry)).toMatch(message);
});

it.each([
  ['${T_HOST}:${env:T_HOST}', 'shop.example.com:shop.example.com'],
  [
    '${T_HOST:-b} ${T_EMPTY:-b} ${T_UNSET:-http://b:1} ${T_UNSET:-}',
    'shop.example.com b http://b:1 ',
  ],
  ['$${T_HOST} $T_HOST ${a.b}', '${T_HOST} $T_HOST ${a.b}'],
  ['${T_TWICE}', '${T_HOST}'],
  ['${OWN}', 'own'],
])('expands %s', (written, text) => {
  expect(destinationOf(read(run({ args: [written], env: { OWN: 'own' } }))).args).toEqual([text]);
});

it('expands an address and headers, and says which is unusable without its value', () => {
  const { url, headers } = destinationOf(
    read({ url: 'https://${T_HOST}/mcp', headers: { Authorization: 'Bearer ${T_WORD}' } }),
  );
  expect([url.href, headers]).toEqual([
    'https://shop.example.com/mcp',
    { Authorization: `Bearer ${SET.T_WORD}` },
  ]);
  expect(() => destinationOf(read({ url: '${T_DB}' }))).toThrow('The url ${T_DB} must');
  expect(() => destinationOf(read(run({ args: ['${T_UNSET}'] })))).toThrow('Set T_UNSET');
});

it.each([
  [run({ args: ['${T_HOST}', '${T_UNSET_TOKEN:-}'] }), []],
  [run({ args: ['--token', '${T_WORD}', '${T_DB}'] }), ['T_WORD', 'T_DB']],
  [
    run({ env: { DB: 'mysql://me:${T_WORD}@${T_HOST}', A: '${T_API_KEY}' } }),
    ['T_WORD', 'T_API_KEY'],
  ],
  [{ url: 'https://${T_HOST}/?k=${T_WORD}', headers: { a: '${T_TWICE}' } }, ['T_WORD', 'T_TWICE']],
])('knows which variables of %j are secret', (entry, variables) => {
  expect(secretVariablesOf(read(entry))).toEqual(variables);
});

it('hides a password that is quoted alone, and a key that is percent-encoded', () => {
  const said = `correct-horse ${encodeURIComponent(SET.T_WORD)}`;
  expect(withoutSecrets(said, ['T_DB', 'T_WORD'])).toBe('[secret] [secret]');
});
