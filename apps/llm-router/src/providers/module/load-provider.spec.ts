import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config, ConfigError } from '@belay/config';
import { Providers } from '../providers.ts';

const KEY = 'sk/a"b+c';
const ANSWER = { text: 'hi', calls: [], finish: 'complete' };
const root = mkdtempSync(join(tmpdir(), 'belay-modules-'));
afterAll(() => rmSync(root, { recursive: true }));

async function load(source, entry = {}, name = 'mine.mjs') {
  const folder = mkdtempSync(join(root, 'project-'));
  const mine = { provider: 'module', module: `./${name}`, apiKeyEnv: 'MY_KEY', ...entry };
  writeFileSync(join(folder, name), source);
  writeFileSync(join(folder, 'belay.yaml'), JSON.stringify({ models: { mine } }));
  const config = Config.load(join(folder, 'belay.yaml'));
  return (await Providers.connect(config, { MY_KEY: KEY })).of('mine');
}

/** One call of a module whose `complete` has this body. */
async function call(body, { entries = [], heard = [] } = {}) {
  const provider = await load(`export default ({ apiKey }) => ({
    complete(prompt, listener) { const answer = ${JSON.stringify(ANSWER)}; ${body} } })`);
  const hear = (text) => heard.push(text);
  const { signal } = new AbortController();
  const listener = { signal, onText: hear, onWork: hear, onThinking: hear };
  return provider.complete({ entries, maxOutputTokens: 9 }, listener).catch((failure) => failure);
}

it.each([
  ['', { module: './other.mjs' }, /module: .*other.mjs does not exist. Give a path/],
  ['export default (', {}, /module: .*cannot be loaded. Fix it/],
  ['export const a = 1', {}, /module: .*has no default export. Add one/],
  ['export default { complete() {} }', {}, /module: .*is no function. Export/],
  ['export default () => {}', {}, /module: .*has no method complete. Export/],
  ['export default (given) => { throw new Error(given.apiKey) }', {}, /module: .*: \[key\]$/],
  ['', { apiKeyEnv: 'UNSET' }, /apiKeyEnv: .*Set UNSET/],
  ['', { module: undefined }, /module: Required/],
])('refuses to start on %j with %j', async (source, entry, pattern) => {
  const error = await load(source, entry).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.message).toMatch(new RegExp(`models\\.mine\\.${pattern.source}`));
});

it.each([
  ['mine.ts', 'export default async (given: object) =>'],
  ['mine.cjs', 'module.exports = (given) =>'],
])('loads %s, and gives it its settings', async (name, head) => {
  const source = `${head} ({ complete: () => ({
    answer: { text: JSON.stringify(given), calls: [], finish: 'complete' } }) })`;
  const settings = { model: 'large', options: { region: 'eu' } };
  const provider = await load(source, settings, name);
  const { answer } = await provider.complete({ entries: [] }, new AbortController());
  expect(JSON.parse(answer.text)).toEqual({ ...settings, apiKey: KEY });
});

it.each([
  ...['unavailable', 'rejected', 'overflow', 'lost'].map((kind) => [
    `throw Object.assign(new Error('No.'), { failure: '${kind}' })`,
    { kind, message: 'No.' },
  ]),
  [
    'throw { failure: "unavailable", message: "", retryAfterMs: 1e12, isOutOfCredit: 1 }',
    { kind: 'unavailable', signs: { retryAfterMs: 3_600_000, isOutOfCredit: undefined } },
  ],
  ['listener.onText("a"); throw { failure: "unavailable" }', { kind: 'lost' }],
  ['throw { failure: "busy" }', { kind: 'lost' }],
  ['throw Object.create(null)', { kind: 'lost' }],
  ['return Promise.reject()', { kind: 'lost' }],
  [
    'throw new Error([apiKey, encodeURIComponent(apiKey), JSON.stringify(apiKey)].join(" "))',
    { kind: 'lost', message: '[key] [key] "[key]"' },
  ],
])('sorts the failure of %j', async (body, failure) => {
  expect(await call(body)).toMatchObject(failure);
});

it.each([
  ['undefined', /Required/],
  ['{ answer: { ...answer, calls: [{ tool: "a", arguments: {} }] } }', /calls\[0\].arguments/],
  ['{ answer, usage: { inputTokens: -1, outputTokens: 1 } }', /usage.inputTokens/],
  ['{ answer, usage: { inputTokens: 1, outputTokens: 0.5 } }', /usage.outputTokens/],
  ['{ answer, usage: { inputTokens: 1, cachedInputTokens: 2, outputTokens: 1 } }', /must include/],
])('takes the completion %s for one that may be billed', async (completion, pattern) => {
  const { kind, message } = await call(`return ${completion}`);
  expect([kind, message]).toEqual(['lost', expect.stringMatching(pattern)]);
});

it('passes on only text, and only while the call is open', async () => {
  const heard = [];
  await call(
    `listener.onText(null); listener.onText('hi');
     setImmediate(() => { listener.onText('late'); listener.onThinking(); });
     return { answer }`,
    { heard },
  );
  await new Promise(setImmediate);
  expect(heard).toEqual(['hi']);
});

it('gives a module a copy of the prompt, with its own native answers and no others', async () => {
  const { answer } = await call(
    'return { answer: { ...answer, native: { issuer: "other", json: "mine" } } }',
  );
  const entries = [answer.native, { issuer: 'other', json: 'theirs' }].map((native) => ({
    role: 'assistant',
    native,
  }));
  const seen = await call(
    'return { answer: { ...answer, text: prompt.entries.splice(0).map((one) => one.native?.json).join() } }',
    { entries },
  );
  expect(seen.answer.text).toBe('mine,');
  expect(entries.map(({ native }) => native.json)).toEqual(['mine', 'theirs']);
});
