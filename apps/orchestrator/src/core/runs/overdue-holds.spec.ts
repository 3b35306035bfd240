import 'reflect-metadata';
import { closeOverdue } from './overdue-holds.ts';

const key = { tenant: 'acme', id: 'run' };
const call = (id, charge, { isDrawn, grant }) => ({
  events: [
    { type: 'model.requested', id, isDrawn },
    { type: 'model.answered', id, charge, hold: grant && { grant } },
  ],
});
const entries = [
  call('a', 'first', { grant: 3 }),
  ...Array.from({ length: 150 }, () => ({ events: [] })),
  call('b', 'second', { isDrawn: true }),
  call('c', 'third', { grant: 4 }),
];
const journal = { history: async (_key, after, limit) => entries.slice(after, after + limit) };
const ENDED = { ending: {} };

it('closes a hold of an erased run with the amounts that were kept', async () => {
  const closes = [{ id: 'a', grant: 3, charges: ['first'] }];
  const erased = { history: async () => [{ events: [{ type: 'run.erased', closes }] }] };
  const [{ body }] = await closeOverdue(erased, key, ENDED, { id: 'a', grant: 3 });
  expect(body).toMatchObject(closes[0]);
});

it.each([
  [
    'a lease, with each call that drew on it',
    ENDED,
    'a',
    3,
    [{ grant: 3, charges: ['first', 'second'] }],
  ],
  ['a later grant, with the one that was used', ENDED, 'c', 9, [{ grant: 4, charges: ['third'] }]],
  ['a call that it never had, at nothing', ENDED, 'x', 9, [{ grant: 9, charges: [] }]],
  ['no lease that it still has', { step: {}, lease: { id: 'c' } }, 'c', 4, []],
  ['no hold whose call is open', { step: { at: 'model', id: 'd' } }, 'd', 5, []],
])('closes %s', async (_what, run, id, grant, closes) => {
  const messages = await closeOverdue(journal, key, run, { id, runId: 'run', grant });
  expect(messages.map(({ body }) => body)).toMatchObject(closes);
});
