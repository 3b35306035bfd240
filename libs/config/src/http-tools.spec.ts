import { Config } from './index.ts';

const API = { openapi: 'shop.json', baseUrl: 'https://shop.invalid' };
const userToken = { url: 'https://auth.invalid', secretEnv: 'TOKENS_SECRET' };
const shop = (entry) => ({ httpTools: { shop: entry } });
const oauth = { issuer: 'https://auth.invalid', clientId: 'a', clientSecretEnv: 'CLIENT_SECRET' };
const server = (entry) => ({ mcpServers: { shop: entry } });

it.each([
  [/shop.openapi: Give either/, shop({})],
  [/shop.openapi: .*Download/, shop({ ...API, openapi: 'https://shop.invalid/shop.json' })],
  [/shop.baseUrl: Required/, shop({ openapi: 'shop.json' })],
  [/shop.baseUrl: Give an http/, shop({ ...API, baseUrl: 'shop.invalid' })],
  [/shop.baseUrl: .*no secrets/, shop({ ...API, baseUrl: 'https://shop.invalid?key=abc' })],
  [/shop.url: No argument can choose the host/, shop({ url: 'https://{shop}.invalid' })],
  [/shop.method: It goes with url/, shop({ ...API, method: 'GET' })],
  [/shop.headers.+no secrets/, shop({ ...API, headers: { 'X-Api-Key': 'abc' } })],
  [/shop.headers.+Belay sets/, shop({ ...API, headers: { 'Belay-User': 'ann' } })],
  [/headerArguments\[0\]: .*no model may/, shop({ ...API, headerArguments: ['Host'] })],
  [/headerArguments\[0\]: .*no model may/, shop({ ...API, headerArguments: ['Authorization'] })],
  [/shop.userToken: .*Remove the other/, shop({ ...API, userToken, bearerTokenEnv: 'KEY' })],
  [/shop.userToken.secretEnv: Required/, shop({ ...API, userToken: { url: userToken.url } })],
  [/httpTools.shop: An MCP server has this name/, { ...shop(API), ...server({ command: 'a' }) }],
  [/shop.userToken: It goes with url/, server({ command: 'a', userToken })],
  [/shop.oauth: .*not both/, server({ url: API.baseUrl, oauth, bearerTokenEnv: 'KEY' })],
])('refuses with %s', (message, file) => expect(() => Config.of(file)).toThrow(message));

it('gives tool-runner each secret that is named', () => {
  const config = Config.of({
    ...shop({ ...API, userToken, secretEnv: 'SIGNING', headers: { 'x-key': { env: 'KEY' } } }),
    mcpServers: { desk: { url: API.baseUrl, oauth } },
  });
  expect(config.toolVariables()).toEqual(['CLIENT_SECRET', 'KEY', 'SIGNING', 'TOKENS_SECRET']);
});
