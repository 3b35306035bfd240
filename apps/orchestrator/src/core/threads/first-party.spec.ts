import { partyOf } from '../machine/thread/on-thread.ts';
import { firstPartyOf } from './first-party.ts';

const CHAPTERS = {
  last: { previous: 'first', runId: 'of bob' },
  first: { previous: null, runId: 'of ann' },
};
const PAGES = {
  start: { items: [], next: 'older' },
  older: { items: [{ id: 'of bob' }, { id: 'of cy' }], next: null },
};
const sources = {
  store: { blobs: { get: async ([{ hash }]) => [JSON.stringify(CHAPTERS[hash])] } },
  runs: { host: { read: async ({ id }) => ({ head: { user: id.slice(3) || undefined } }) } },
  index: { search: async (_asker, { after = 'start' }) => PAGES[after] },
};
const EMPTY = {
  id: 'chat',
  grantedAt: 0,
  memory: { history: { hash: null } },
  states: {},
  line: [],
};

it.each([
  [
    'the author of its first chapter',
    { memory: { history: { hash: 'last' } } },
    partyOf('chat', 'ann'),
  ],
  [
    'its earliest listed run, if it has only state',
    { states: { cart: {} } },
    partyOf('chat', 'cy'),
  ],
  [
    'the run that has it, if none has ended',
    { line: [{ runId: 'of dee' }] },
    partyOf('chat', 'dee'),
  ],
  ['those with no user, if that run has none', { line: [{ runId: 'of ' }] }, partyOf('chat', null)],
  ['whoever comes next, if all of it was erased', {}, undefined],
])('gives a thread that was stored without an owner to %s', async (_whom, thread, party) =>
  expect(await firstPartyOf({ ...EMPTY, ...thread }, sources)).toBe(party),
);
