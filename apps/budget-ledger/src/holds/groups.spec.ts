import { groupsOf } from './groups.ts';

it("joins a tenant's holds and closes of model calls, up to its next other message", () => {
  const batch = [
    ['a', 'hold.request'],
    ['b', 'hold.request'],
    ['a', 'hold.close'],
    ['a', 'limit.request'],
    ['a', 'limit.close'],
    ['b', 'hold.close'],
    ['a', 'hold.request'],
  ].map(([tenant, type], id) => ({ tenant, id, body: { type } }));
  expect(groupsOf(batch).map(({ tenant, body }) => [tenant, ...body.map(({ id }) => id)])).toEqual([
    ['a', 0, 2],
    ['b', 1, 5],
    ['a', 3],
    ['a', 4],
    ['a', 6],
  ]);
});
