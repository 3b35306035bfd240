import type { Alarms, Due } from '../types.ts';
import { patiently } from './deadlines.ts';
import type { Indexed } from './models.ts';

export function mongoDue<Document>(open: Indexed<Document>): Alarms['due'] {
  return (now, limit) =>
    patiently(async (deadline) =>
      (await open())
        .find({}, null, deadline)
        .where('dueAt')
        .lte(now)
        .select({ _id: 0, tenant: 1, id: 1, dueAt: 1 })
        .sort({ dueAt: 1 })
        .limit(limit)
        .lean<Due[]>(),
    );
}

/** MongoDB plans each operation of a bulk write, so one for many documents costs a third. */
export function groupsOf<Item>(
  items: Item[],
  keyOf: (item: Item) => string | number,
): [Item, ...Item[]][] {
  const groups = new Map<string | number, [Item, ...Item[]]>();
  for (const item of items)
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()];
}
